// What the CTC loss and decoders have in common.
#pragma once

#include <cstdint>
#include <span>

#include "devices/kernel.h"

namespace headrace {

// The layout of logits, [steps, batch, classes]. The last class is the blank.
struct CtcLogits {
  explicit CtcLogits(const Shape& shape)
      : steps(shape.dim(0)), batch(shape.dim(1)), classes(shape.dim(2)), blank(classes - 1) {}

  int64_t FrameStart(int64_t step, int64_t member) const {
    return (step * batch + member) * classes;
  }

  // The loss and the decoders report a bad length with different codes, as in TensorFlow.
  std::span<const int32_t> CheckedLengths(const int32_t* lengths, Code code) const {
    for (int64_t i = 0; i < batch; ++i) {
      if (lengths[i] < 0 || lengths[i] > steps) {
        throw Error(
            code, StrCat("sequence_length[", i, "] = ", lengths[i], " is not in [0, ", steps, "]"));
      }
    }
    return {lengths, static_cast<size_t>(batch)};
  }

  int64_t steps;
  int64_t batch;
  int64_t classes;
  int64_t blank;
};

}  // namespace headrace
