// Cuts float32 matrices into tiles of bfloat16 pieces.
//
// A strip of a or a panel of b is a row of chunks, each for 32 of the depth. A chunk has two tiles
// for each piece, the largest first: those of the first and the second 16 rows of a, or columns of
// b. Each word of a tile pairs depth k with depth k + 16, which takes no shuffle to arrange.
#pragma once

#include <algorithm>
#include <cstdint>

#include "devices/cpu/simd/amx/tiles.h"
#include "devices/cpu/simd/packing_kernels.h"
#include "devices/cpu/simd/split_products.h"

namespace headrace::simd {

inline constexpr int kPieces = 3;
inline constexpr int64_t kPieceBytes = 2 * kTileBytes;
inline constexpr int64_t kChunkBytes = kPieces * kPieceBytes;

// 16 by 16 elements of a matrix, in rows, with zeros beyond the matrix's edges.
class Square {
 public:
  [[gnu::always_inline]] Square(const float* from, Strides strides, int64_t rows, int64_t columns) {
    constexpr int64_t kSide = kTileRows;
    if (rows < kSide || columns < kSide) {
      CopyPart(from, strides, std::min(rows, kSide), std::min(columns, kSide));
    } else if (strides.column == 1) {
      first_ = from;
      step_ = strides.row;
    } else {
      TransposeBlock(from, strides.column, kSide, kSide, copy_, kSide);
    }
  }
  Square(const Square&) = delete;
  Square& operator=(const Square&) = delete;

  Packet<float> row(int i) const { return Load(first_ + i * step_); }

 private:
  [[gnu::noinline]] void CopyPart(const float* from, Strides strides, int64_t rows,
                                  int64_t columns) {
    for (int i = 0; i < kTileRows; ++i) Store(copy_ + i * kTileRows, Packet<float>{});
    if (rows <= 0 || columns <= 0) return;
    if (strides.column != 1)
      return TransposeBlock(from, strides.column, columns, rows, copy_, kTileRows);
    for (int64_t i = 0; i < rows; ++i)
      Store(copy_ + i * kTileRows, LoadPartial(from + i * strides.row, columns));
  }

  alignas(64) float copy_[kTileRows * kTileRows];
  const float* first_ = copy_;
  int64_t step_ = kTileRows;
};

// Takes the nearest bfloat16 out of `rest`. Truncating would bias the products that are left out.
[[gnu::always_inline]] inline auto TakePiece(Packet<float>& rest, bool is_last) {
  using Words [[gnu::vector_size(64)]] = uint32_t;
  const Words piece = (reinterpret_cast<Words>(rest) + (is_last ? 0 : 0x8000)) & 0xffff0000;
  rest -= reinterpret_cast<Packet<float>>(piece);
  return piece;
}

// Writes one tile for each piece.
[[gnu::always_inline]] inline void SplitSquares(const Square& near, const Square& far, char* to) {
#pragma GCC unroll 2
  for (int i = 0; i < kTileRows; ++i) {
    Packet<float> low = near.row(i);
    Packet<float> high = far.row(i);
#pragma GCC unroll 3
    for (int piece = 0; piece < kPieces; ++piece) {
      const bool is_last = piece == kPieces - 1;
      Store(reinterpret_cast<float*>(to + piece * kPieceBytes + i * kTileRowBytes),
            reinterpret_cast<Packet<float>>(TakePiece(low, is_last) >> 16 |
                                            TakePiece(high, is_last)));
    }
  }
}

[[gnu::flatten]] inline void SplitStrip(const float* a, Strides strides, int64_t rows,
                                        int64_t depth, char* pieces) {
  for (int64_t i = 0; i < rows; i += kTileRows) {
    for (int64_t k = 0; k < depth; k += kSplitSide) {
      const auto square = [&](int64_t at) {
        return Square(a + i * strides.row + at * strides.column, strides, rows - i, depth - at);
      };
      SplitSquares(square(k), square(k + kTileRows),
                   pieces + k / kSplitSide * kChunkBytes + i / kTileRows * kTileBytes);
    }
  }
}

[[gnu::flatten]] inline void SplitPanels(const float* b, Strides strides, int64_t depth,
                                         int64_t columns, char* pieces) {
  const int64_t panel_bytes = SplitBytes(depth, kSplitSide);
  const auto split = [&](int64_t k, int64_t j) {
    const auto square = [&](int64_t at) {
      return Square(b + at * strides.row + j * strides.column, strides, depth - at, columns - j);
    };
    SplitSquares(square(k), square(k + kTileRows),
                 pieces + j / kSplitSide * panel_bytes + k / kSplitSide * kChunkBytes +
                     j / kTileRows % 2 * kTileBytes);
  };
  // Reads run along the memory of b.
  if (strides.column == 1) {
    for (int64_t k = 0; k < depth; k += kSplitSide) {
      for (int64_t j = 0; j < columns; j += kTileRows) split(k, j);
    }
  } else {
    for (int64_t j = 0; j < columns; j += kTileRows) {
      for (int64_t k = 0; k < depth; k += kSplitSide) split(k, j);
    }
  }
}

}  // namespace headrace::simd
