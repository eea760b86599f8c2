// float32 matrix products on a matrix unit that multiplies only bfloat16, as Intel's AMX does.
//
// A float32 is the exact sum of three bfloat16 pieces, each at most 2^-8 of the one before. Of the
// nine products of two numbers' pieces, the six largest are summed in float32. The other three are
// less than the rounding error of a float32 product.
#pragma once

#include <cstdint>

#include "devices/cpu/simd/dense.h"

namespace headrace::simd {

// Rows, columns and depth are all taken this many at a time.
inline constexpr int64_t kSplitSide = 32;
inline constexpr int64_t kSplitElementBytes = 6;

// The size of the pieces of a matrix.
constexpr int64_t SplitBytes(int64_t rows, int64_t columns) {
  const auto padded = [](int64_t size) {
    return (size + kSplitSide - 1) / kSplitSide * kSplitSide;
  };
  return padded(rows) * padded(columns) * kSplitElementBytes;
}

// Room for the pieces of a strip of a, and for a panel of b that has to be multiplied whole.
constexpr int64_t SplitScratchBytes(int64_t depth) { return 3 * SplitBytes(kSplitSide, depth); }

struct SplitKernels {
  // Writes the pieces of b[depth, columns], one of whose strides is 1, a panel after another.
  void (*split)(const float* b, Strides strides, int64_t depth, int64_t columns, char* pieces);
  // The columns of c are adjacent, and the product does not `accumulate`. A cut between whole
  // strips or panels changes no bit of the result.
  void (*multiply)(const Product& product, const float* a, const float* b, const char* b_pieces,
                   float* c, char* scratch);
};

}  // namespace headrace::simd
