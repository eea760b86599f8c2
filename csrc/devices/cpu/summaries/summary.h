// What the kernels that write Summary messages share.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/wire.h"
#include "devices/kernel.h"

namespace headrace::summary {

// The field numbers of Summary, and of Summary.Value.
inline constexpr int kValue = 1;
enum ValueField : uint8_t {
  kTag = 1,
  kSimpleValue = 2,
  kImage = 4,
  kHistogram = 5,
  kAudio = 6,
  kNodeName = 7,
  kTensor = 8,
  kMetadata = 9,
};

// The start of a Summary.Value.
inline WireWriter Tagged(std::string_view tag) {
  WireWriter value;
  if (!tag.empty()) value.Bytes(kTag, tag);
  return value;
}

inline void RequireScalar(const BindContext& b, int input, std::string_view name) {
  if (b.input_shape(input).num_elements() != 1) {
    throw InvalidArgument(name, " must be scalar, but has shape ", b.input_shape(input));
  }
}

}  // namespace headrace::summary
