// The inner loops of convolution: matrix products whose left operand is read through offsets.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "devices/cpu/simd/packet_math.h"
#include "devices/cpu/simd/windowed.h"

namespace headrace::simd {

// A tile's sums take three quarters of the registers.
#ifdef EIGEN_VECTORIZE_AVX512
inline constexpr int kGatheredPackets = 4;
#else
inline constexpr int kGatheredPackets = 2;
#endif

// Walks over memory that will be needed soon, kSteps at a time with each step of the depth.
struct Lookahead {
  static constexpr int kSteps = kGatheredPackets / 2;

  const char* next;
  int64_t step;
};

template <typename T>
[[gnu::always_inline]] inline void WriteSums(T* to, Packet<T> sums, int64_t lanes,
                                             bool accumulate) {
  if (lanes == kLanes<T>) {
    Store(to, accumulate ? Load(to) + sums : sums);
  } else {
    StorePartial(to, accumulate ? LoadMasked(to, lanes) + sums : sums, lanes);
  }
}

// With kByDots, each of the packets belongs to one column, and its lanes are summed at the end.
template <typename T, int kRows, int kPackets, bool kByDots>
void GatheredTile(const GatheredProduct<T>& product, int64_t first, Lookahead ahead) {
  const T* rows[kRows];
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) rows[i] = product.a + product.a_rows[first + i];

  Packet<T> sums[kRows][kPackets] = {};
  const T* b = product.b;
  const int64_t* offset = product.a_depth;
  const int64_t* const end = offset + product.depth;
  do {
    Packet<T> row[kPackets];
#pragma GCC unroll 4
    for (int j = 0; j < kPackets; ++j) row[j] = Load(b + j * kLanes<T>);
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      const Packet<T> factor = kByDots ? Load(rows[i] + *offset) : Splat(rows[i][*offset]);
#pragma GCC unroll 4
      for (int j = 0; j < kPackets; ++j) sums[i][j] = MulAdd(factor, row[j], sums[i][j]);
    }
    b += kPackets * kLanes<T>;
    // Smaller tiles have no load to spare.
    if constexpr (kPackets == kGatheredPackets) {
#pragma GCC unroll 2
      for (int i = 0; i < Lookahead::kSteps; ++i)
        __builtin_prefetch(ahead.next += ahead.step, 0, 2);
    }
  } while (++offset != end);

  const int64_t last_lanes = product.columns - (kPackets - 1) * kLanes<T>;
  const bool accumulate = product.accumulate;
  T* const c = product.c;
  const int64_t* const c_rows = product.c_rows + first;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    T* const to = c + c_rows[i];
#pragma GCC unroll 4
    for (int j = 0; j < kPackets; ++j) {
      if constexpr (kByDots) {
        to[j] = Eigen::internal::predux(sums[i][j]) + (accumulate ? to[j] : 0);
      } else {
        WriteSums(to + j * kLanes<T>, sums[i][j], j == kPackets - 1 ? last_lanes : kLanes<T>,
                  accumulate);
      }
    }
  }
}

// Calls visit(first, count) for strips of nearly equal heights, as a thin one cannot keep the
// multipliers busy.
[[gnu::always_inline]] inline void ForEachStrip(int64_t rows, const auto& visit) {
  const int64_t strips = (rows + kGatheredStripRows - 1) / kGatheredStripRows;
  const int64_t height = rows / strips;
  const int64_t taller = rows % strips;
  for (int64_t strip = 0, first = 0; strip < strips; ++strip) {
    const int64_t count = height + (strip < taller ? 1 : 0);
    visit(first, count);
    first += count;
  }
}

template <typename T, bool kByDots>
void MultiplyGathered(const GatheredProduct<T>& product) {
  static constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&GatheredTile<T, kIndex % kGatheredStripRows + 1,
                                    kIndex / kGatheredStripRows + 1, kByDots>...};
  }(std::make_integer_sequence<int, kGatheredStripRows * kGatheredPackets>());
  constexpr int64_t kLineBytes = 64;

  const int64_t packets = kByDots ? product.columns : (product.columns + kLanes<T> - 1) / kLanes<T>;
  const int64_t row_bytes = packets * int64_t{sizeof(Packet<T>)};
  const int64_t fetches =
      Lookahead::kSteps * ((product.rows + kGatheredStripRows - 1) / kGatheredStripRows);
  Lookahead ahead = {reinterpret_cast<const char*>(product.b) + product.depth * row_bytes,
                     std::min(kLineBytes, (row_bytes + fetches - 1) / fetches)};
  ForEachStrip(product.rows, [&](int64_t first, int64_t rows) {
    kTiles[(packets - 1) * kGatheredStripRows + rows - 1](product, first, ahead);
    ahead.next += Lookahead::kSteps * product.depth * ahead.step;
  });
}

// Runs along whole rows, which are adjacent in memory.
template <typename T, int kRows>
[[gnu::flatten]] void LanewiseStrip(const GatheredProduct<T>& given, int64_t first) {
  const GatheredProduct<T> product = given;
  const int64_t b_step = (product.columns + kLanes<T> - 1) / kLanes<T> * kLanes<T>;
  const auto tile = [&](int64_t column, int64_t lanes) {
    const T* rows[kRows];
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      rows[i] = product.a + product.a_rows[first + i] + column;
      // The processor does not foresee the next strip, whose rows most likely follow these.
      __builtin_prefetch(rows[i] + product.a_depth[product.depth - 1] + 2 * kRows * b_step);
      __builtin_prefetch(product.c + product.c_rows[first + i] + column + 2 * kRows * b_step, 1);
    }
    Packet<T> sums[kRows] = {};
    for (int64_t k = 0; k < product.depth; ++k) {
      const Packet<T> factor = Load(product.b + k * b_step + column);
#pragma GCC unroll 8
      for (int i = 0; i < kRows; ++i) {
        const T* from = rows[i] + product.a_depth[k];
        sums[i] =
            MulAdd(lanes == kLanes<T> ? Load(from) : LoadMasked(from, lanes), factor, sums[i]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kRows; ++i) {
      WriteSums(product.c + product.c_rows[first + i] + column, sums[i], lanes, product.accumulate);
    }
  };
  int64_t column = 0;
  for (; column + kLanes<T> <= product.columns; column += kLanes<T>) tile(column, kLanes<T>);
  if (column < product.columns) tile(column, product.columns - column);
}

template <typename T>
void MultiplyLanewise(const GatheredProduct<T>& product) {
  static constexpr auto kStrips = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&LanewiseStrip<T, kIndex + 1>...};
  }(std::make_integer_sequence<int, kGatheredStripRows>());
  ForEachStrip(product.rows,
               [&](int64_t first, int64_t rows) { kStrips[rows - 1](product, first); });
}

}  // namespace headrace::simd
