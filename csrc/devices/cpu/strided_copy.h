// The one loop behind every kernel that moves elements in a regular pattern.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/tensor.h"
#include "base/thread_pool.h"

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

// Copies one window onto another that has the same sizes and does not overlap it. The constructor
// merges axes and chooses a loop, so that a small copy costs one indirect call.
class StridedCopy {
 public:
  StridedCopy(DType dtype, const Window& from, const Window& to);

  void operator()(const void* from, void* to, ThreadPool& pool) const;

  // Steps are in bytes.
  struct Axis {
    int64_t count = 1;
    int64_t from_step = 0;
    int64_t to_step = 0;
  };
  using TileFn = void (*)(const std::byte* from, std::byte* to, Axis rows, Axis columns);

 private:
  void CopyTiles(const std::byte* from, std::byte* to, int64_t begin, int64_t end) const;

  // The two innermost axes are cut into tiles. The outer ones end in two that count those tiles.
  std::vector<Axis> outer_;
  Axis rows_;
  Axis columns_;
  int64_t tile_rows_ = 1;
  int64_t tile_columns_ = 1;
  int64_t tiles_ = 0;
  double tile_nanos_ = 0;
  int64_t from_offset_ = 0;
  int64_t to_offset_ = 0;
  TileFn copy_tile_ = nullptr;
};

// A scalar that is zero, false or empty.
Tensor ZeroOf(DType dtype);

// Copies a scalar to each of `count` elements.
StridedCopy Repeater(DType dtype, int64_t count);

}  // namespace headrace
