#pragma once

#include <cstdint>

namespace headrace {

// A total[rows, columns] to which a loop adds transpose(a[depth, rows]) * b[depth, columns]. The
// operands of several iterations are piled up, and multiplied at once. The pile is one flat tensor:
// the total, the piled rows of a, those of b, and then their number.
struct ProductPile {
  static constexpr int64_t kCapacity = 256;  // in rows

  int64_t rows = 0;
  int64_t columns = 0;

  // Each part starts on a cache line.
  int64_t a_offset() const { return (rows * columns + 15) / 16 * 16; }
  int64_t b_offset() const { return a_offset() + kCapacity * rows; }
  int64_t depth_offset() const { return b_offset() + kCapacity * columns; }
  int64_t size() const { return depth_offset() + 1; }
};

}  // namespace headrace
