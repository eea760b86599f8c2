// The inner loop of convolution: a matrix product whose left operand is read through offsets.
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

// Walks over memory that will be needed soon, a little with each step of the depth.
struct Lookahead {
  const char* next;
  int64_t step;
};

template <typename T, int kRows, int kPackets, bool kLanewise>
void GatheredTile(const GatheredProduct<T>& product, int64_t first, Lookahead ahead) {
  const int64_t last_lanes = product.columns - (kPackets - 1) * kLanes<T>;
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
      const T* from = rows[i] + *offset;
      const Packet<T> factor = kLanewise ? LoadMasked(from, last_lanes) : Splat(*from);
#pragma GCC unroll 4
      for (int j = 0; j < kPackets; ++j) sums[i][j] = MulAdd(factor, row[j], sums[i][j]);
    }
    b += kPackets * kLanes<T>;
    if constexpr (!kLanewise) __builtin_prefetch(ahead.next += ahead.step, 0, 2);
  } while (++offset != end);

  const bool accumulate = product.accumulate;
  T* const c = product.c;
  const int64_t* const c_rows = product.c_rows + first;
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    T* to = c + c_rows[i];
#pragma GCC unroll 4
    for (int j = 0; j < kPackets; ++j, to += kLanes<T>) {
      const int64_t lanes = j == kPackets - 1 ? last_lanes : kLanes<T>;
      if (lanes == kLanes<T>) {
        Store(to, accumulate ? Load(to) + sums[i][j] : sums[i][j]);
      } else {
        StorePartial(to, accumulate ? LoadMasked(to, lanes) + sums[i][j] : sums[i][j], lanes);
      }
    }
  }
}

template <typename T, bool kLanewise>
void MultiplyGathered(const GatheredProduct<T>& product) {
  static constexpr auto kTiles = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{&GatheredTile<T, kIndex % kGatheredStripRows + 1,
                                    kIndex / kGatheredStripRows + 1, kLanewise>...};
  }(std::make_integer_sequence<int, kGatheredStripRows*(kLanewise ? 1 : kGatheredPackets)>());
  constexpr int64_t kLineBytes = 64;

  const int64_t packets = (product.columns + kLanes<T> - 1) / kLanes<T>;
  const int64_t row_bytes = packets * int64_t{sizeof(Packet<T>)};
  // Strips are nearly equal, as a thin one cannot keep the multipliers busy.
  const int64_t strips = (product.rows + kGatheredStripRows - 1) / kGatheredStripRows;
  const int64_t height = product.rows / strips;
  const int64_t taller = product.rows % strips;
  Lookahead ahead = {reinterpret_cast<const char*>(product.b) + product.depth * row_bytes,
                     std::min(kLineBytes, (row_bytes + strips - 1) / strips)};
  for (int64_t strip = 0, first = 0; strip < strips; ++strip) {
    const int64_t rows = height + (strip < taller ? 1 : 0);
    kTiles[(packets - 1) * kGatheredStripRows + rows - 1](product, first, ahead);
    ahead.next += product.depth * ahead.step;
    first += rows;
  }
}

}  // namespace headrace::simd
