// The values of one tf.train.Feature, straight from its wire format.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/dtype.h"

namespace headrace {

// A view of a serialized Feature. Damaged bytes throw InvalidArgument.
class Feature {
 public:
  Feature() = default;
  explicit Feature(std::string_view message);

  // string, float32 or int64. kInvalid if it holds no list, which counts as its being missing.
  DType dtype() const { return dtype_; }
  // Returns the number of values, and writes as many as there is room for.
  int64_t Decode(void* values, int64_t room) const;
  int64_t Count() const { return Decode(nullptr, 0); }

 private:
  DType dtype_ = DType::kInvalid;
  std::string_view list_;
};

}  // namespace headrace
