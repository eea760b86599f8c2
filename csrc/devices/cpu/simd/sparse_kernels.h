// The product of a sparse matrix and a dense one.
#pragma once

#include <cstdint>

#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// Takes one band of columns, whose last packet has `last_lanes`. Its sums stay in registers for as
// long as the elements have one target.
template <int kPackets, bool kWhole, typename T>
[[gnu::always_inline]] inline void MultiplySparseBand(const SparseProduct<T>& p, int64_t column,
                                                      int64_t last_lanes) {
  const auto load = [&](const T* row, int i) __attribute__((always_inline)) {
    return kWhole || i + 1 < kPackets ? Load(row + i * kLanes<T>)
                                      : LoadPartial(row + i * kLanes<T>, last_lanes);
  };
  const SparseProduct<T> local = p;  // which the stores cannot change
  for (int64_t element = 0; element < local.count;) {
    const int64_t target = local.targets[2 * element];
    T* out = local.c + target * local.stride + column;
    Packet<T> sums[kPackets];
    for (int i = 0; i < kPackets; ++i) sums[i] = load(out, i);
    do {
      const T* row = local.b + local.sources[2 * element] * local.stride + column;
      const Packet<T> value = Splat(local.values[element]);
      for (int i = 0; i < kPackets; ++i) sums[i] = MulAdd(value, load(row, i), sums[i]);
      ++element;
    } while (element < local.count && local.targets[2 * element] == target);
    for (int i = 0; i < kPackets; ++i) {
      StorePartial(out + i * kLanes<T>, sums[i],
                   kWhole || i + 1 < kPackets ? kLanes<T> : last_lanes);
    }
  }
}

template <typename T>
void MultiplySparse(const SparseProduct<T>& p, int64_t column, int64_t end) {
  constexpr int64_t kWidth = kLanes<T>;
  for (; column + 4 * kWidth <= end; column += 4 * kWidth)
    MultiplySparseBand<4, true>(p, column, 0);
  if (column + 2 * kWidth <= end) {
    MultiplySparseBand<2, true>(p, column, 0);
    column += 2 * kWidth;
  }
  if (column + kWidth < end) {
    MultiplySparseBand<2, false>(p, column, end - column - kWidth);
  } else if (column < end) {
    MultiplySparseBand<1, false>(p, column, end - column);
  }
}

}  // namespace headrace::simd
