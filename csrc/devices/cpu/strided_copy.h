// The one loop behind every kernel that moves elements in a regular pattern.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/tensor.h"
#include "base/thread_pool.h"
#include "devices/window.h"

namespace headrace {

// Copies one window onto another that has the same sizes and does not overlap it. The constructor
// merges axes and chooses a loop, so that a small copy costs one indirect call.
class StridedCopy {
 public:
  StridedCopy(DType dtype, const Window& from, const Window& to);

  void operator()(const void* from, void* to, ThreadPool& pool) const;

  using Axis = CopyAxis;  // whose steps are in bytes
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
