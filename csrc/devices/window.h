#pragma once

#include <cstdint>
#include <vector>

#include "base/shape.h"

namespace headrace {

// Some elements of a buffer, seen as an array, like a NumPy view. Element (i, j...) is number
// offset + i * strides[0] + j * strides[1]... of the buffer. Its users check the bounds.
struct Window {
  Dims sizes;
  Dims strides;
  int64_t offset = 0;

  // All of a row-major array.
  static Window Of(const Dims& sizes);
  static Window Of(const Shape& shape) { return Of(shape.dims()); }

  // Keeps `count` positions along an axis: start, start + step...
  Window Sliced(int axis, int64_t start, int64_t count, int64_t step = 1) const;
  // Repeats the elements by NumPy's rules.
  Window BroadcastTo(const Dims& target) const;
};

struct CopyAxis {
  int64_t count = 1;
  int64_t from_step = 0;
  int64_t to_step = 0;
};

// The axes of a copy between windows of the same sizes, with their strides multiplied by `size`.
// It drops those of size 1, and merges neighbours that are one run on both sides.
std::vector<CopyAxis> CollapseAxes(const Window& from, const Window& to, int64_t size);

}  // namespace headrace
