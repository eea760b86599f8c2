// How an elementwise result is cut into tiles, and how each broadcast operand follows them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/shape.h"
#include "devices/cpu/simd/elementwise.h"

namespace headrace {

// Writes out an operand that repeats within a tile, so that loops need no strides.
class Expansion {
 public:
  // The tile has the shape `extents`, and `strides` are the operand's: zero where it repeats.
  Expansion(const Dims& extents, const Dims& strides, size_t element_bytes);

  // For the first `rows` of the tile. `to` has room for a whole one, and simd::kOverrun bytes more.
  void Run(void* to, const void* from, int64_t rows) const {
    if (repeat_ == nullptr) return Gather(to, from, rows);
    repeat_(to, from, rows_repeat_ ? 1 : groups_ * rows, rows_repeat_ ? times_ * rows : times_,
            run_);
  }

 private:
  void Gather(void* to, const void* from, int64_t rows) const;

  // The usual operands, such as scalars, rows and columns, repeat along one stretch of axes.
  simd::Repeat repeat_ = nullptr;
  bool rows_repeat_ = false;
  int64_t groups_ = 1;
  int64_t times_ = 1;
  int64_t run_ = 1;

  // For any other, where each element of the tile comes from.
  std::vector<int32_t> sources_;
  int64_t row_size_ = 1;
  size_t element_bytes_;
};

// Neighbouring axes that every operand treats alike are merged. A tile is then some rows, along
// one axis, of all the axes after it: a contiguous part of the result.
struct Tiling {
  // The operands broadcast to `shape`, which is not empty. A tile has at most `limit` elements.
  Tiling(const Shape& shape, std::span<const Shape> operands, int64_t limit);

  int64_t tile_size() const { return rows * row_size; }
  // Whether an operand's part of a tile is shorter than the tile, and whether it is one element.
  bool Repeats(int operand) const;
  bool IsUniform(int operand) const;
  Expansion Expand(int operand, size_t element_bytes) const;

  Dims outer;                 // the merged axes, up to the one that is cut
  Dims inner;                 // those after it
  std::vector<Dims> strides;  // of each operand over all the merged axes, in elements
  int64_t rows = 1;           // in a tile that is not the last along its axis
  int64_t row_size = 1;
  int64_t num_tiles = 1;
};

}  // namespace headrace
