// Pooling and normalization, vectorized along the channels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "devices/cpu/simd/packet_math.h"
#include "devices/cpu/simd/windowed.h"

namespace headrace::simd {

// The place of one packet within a row, which it may not fill.
template <typename T>
struct Slot {
  int64_t at;
  int64_t lanes;

  Packet<T> Read(const T* row) const {
    return lanes == kLanes<T> ? Load(row + at) : LoadPartial(row + at, lanes);
  }
  void Write(T* row, Packet<T> value) const {
    lanes == kLanes<T> ? Store(row + at, value) : StorePartial(row + at, value, lanes);
  }
  void Add(T* row, Packet<T> value) const { Write(row, Read(row) + value); }
};

// Calls body(row, slot) for every packet of a matrix, in the order of memory.
template <typename T>
[[gnu::always_inline]] inline void ForEachSlot(int64_t rows, int64_t columns, const auto& body) {
  for (int64_t row = 0; row < rows; ++row) {
    int64_t at = 0;
    for (; at + kLanes<T> <= columns; at += kLanes<T>) body(row, Slot<T>{at, kLanes<T>});
    if (at < columns) body(row, Slot<T>{at, columns - at});
  }
}

template <typename T>
[[gnu::flatten]] void PoolMax(const WindowRun& windows, const T* x, T* y) {
  const WindowRun run = windows;
  ForEachSlot<T>(run.count, run.channels, [&](int64_t i, Slot<T> slot) {
    Packet<T> best = Splat(-std::numeric_limits<T>::infinity());
    for (int64_t t = 0; t < run.num_taps; ++t) {
      best = Max(best, slot.Read(x + i * run.step + run.taps[t]));
    }
    slot.Write(y + i * run.channels, best);
  });
}

template <typename T>
[[gnu::flatten]] void PoolSum(const WindowRun& windows, const T* x, T divisor, T* y) {
  const WindowRun run = windows;
  ForEachSlot<T>(run.count, run.channels, [&](int64_t i, Slot<T> slot) {
    Packet<T> sum = {};
    for (int64_t t = 0; t < run.num_taps; ++t) sum += slot.Read(x + i * run.step + run.taps[t]);
    slot.Write(y + i * run.channels, sum / divisor);
  });
}

template <typename T>
[[gnu::flatten]] void SpreadToTaps(const WindowRun& windows, const T* dy, T divisor, T* dx) {
  const WindowRun run = windows;
  ForEachSlot<T>(run.count, run.channels, [&](int64_t i, Slot<T> slot) {
    const Packet<T> share = slot.Read(dy + i * run.channels) / divisor;
    for (int64_t t = 0; t < run.num_taps; ++t) slot.Add(dx + i * run.step + run.taps[t], share);
  });
}

template <typename T>
[[gnu::flatten]] void RouteToMaxima(const WindowRun& windows, const T* x, const T* y, const T* dy,
                                    T tolerance, T* dx) {
  const WindowRun run = windows;
  ForEachSlot<T>(run.count, run.channels, [&](int64_t i, Slot<T> slot) {
    const Packet<T> best = slot.Read(y + i * run.channels);
    Packet<T> unspent = slot.Read(dy + i * run.channels);
    for (int64_t t = 0; t < run.num_taps; ++t) {
      const int64_t tap = i * run.step + run.taps[t];
      const Packet<T> value = slot.Read(x + tap);
      if (tolerance > 0) {
        slot.Add(dx + tap, Abs(value - best) < tolerance ? unspent : Packet<T>{});
      } else {
        slot.Add(dx + tap, value == best ? unspent : Packet<T>{});
        unspent = value == best ? Packet<T>{} : unspent;
      }
    }
  });
}

template <typename T>
[[gnu::flatten]] void SumColumns(int64_t rows, int64_t columns, Centered<T> u, Centered<T> v,
                                 T* sums, T* products) {
  // So few rows at a time stay in the nearest cache, and keep the rounding errors small.
  constexpr int64_t kRowsAtOnce = 16;
  std::fill_n(sums, columns, T{0});
  std::fill_n(products, columns, T{0});
  ForEachSlot<T>((rows + kRowsAtOnce - 1) / kRowsAtOnce, columns, [&](int64_t block, Slot<T> slot) {
    const Packet<T> u_center = slot.Read(u.center);
    const Packet<T> v_center = slot.Read(v.center);
    Packet<T> sum = {};
    Packet<T> product = {};
    for (int64_t i = block * kRowsAtOnce; i < std::min(rows, (block + 1) * kRowsAtOnce); ++i) {
      const Packet<T> value = slot.Read(u.x + i * columns) - u_center;
      sum += value;
      product = MulAdd(value, slot.Read(v.x + i * columns) - v_center, product);
    }
    slot.Add(sums, sum);
    slot.Add(products, product);
  });
}

template <typename T>
[[gnu::flatten]] void CombineColumns(int64_t rows, int64_t columns, Centered<T> u,
                                     const T* u_factor, const T* offset, const T* v,
                                     const T* v_factor, T* y) {
  ForEachSlot<T>(rows, columns, [&](int64_t i, Slot<T> slot) {
    const Packet<T> centered = slot.Read(u.x + i * columns) - slot.Read(u.center);
    Packet<T> sum = MulAdd(centered, slot.Read(u_factor), slot.Read(offset));
    if (v != nullptr) sum = MulAdd(slot.Read(v + i * columns), slot.Read(v_factor), sum);
    slot.Write(y + i * columns, sum);
  });
}

// Rows with zeros around them, so that a sum over neighbouring columns needs no bounds.
template <typename T>
class Neighbours {
 public:
  Neighbours(const ResponseNorm<T>& norm, T* work)
      : radius_(norm.radius), step_(norm.columns + 2 * radius_), rows_(work + radius_) {}

  void Set(int64_t row, Slot<T> slot, Packet<T> value) const {
    slot.Write(rows_ + row * step_, value);
  }
  Packet<T> Sum(int64_t row, Slot<T> slot) const {
    Packet<T> sum = {};
    for (int64_t j = -radius_; j <= radius_; ++j) sum += slot.Read(rows_ + row * step_ + j);
    return sum;
  }

 private:
  int64_t radius_;
  int64_t step_;
  T* rows_;
};

template <typename T>
[[gnu::noinline]] Packet<T> InversePower(Packet<T> x, T exponent) {
  if (exponent != T{0.5} && exponent != T{0.75}) return Exp(Log(x) * -exponent);
  const Packet<T> root = Sqrt(x);
  return 1 / (exponent == T{0.5} ? root : root * Sqrt(root));
}

// The base of the power, for each element.
template <typename T>
void ResponseNorms(const ResponseNorm<T>& norm, int64_t rows, const T* x, T* work, T* norms) {
  const Neighbours<T> squares(norm, work);
  ForEachSlot<T>(rows, norm.columns, [&](int64_t i, Slot<T> slot) {
    const Packet<T> value = slot.Read(x + i * norm.columns);
    squares.Set(i, slot, value * value);
  });
  ForEachSlot<T>(rows, norm.columns, [&](int64_t i, Slot<T> slot) {
    slot.Write(norms + i * norm.columns, squares.Sum(i, slot) * norm.alpha + norm.bias);
  });
}

template <typename T>
void NormalizeResponse(const ResponseNorm<T>& norm, int64_t rows, const T* x, T* work, T* y) {
  ResponseNorms(norm, rows, x, work, y);
  ForEachSlot<T>(1, rows * norm.columns, [&](int64_t, Slot<T> slot) {
    slot.Write(y, slot.Read(x) * InversePower(slot.Read(y), norm.beta));
  });
}

template <typename T>
void ResponseGradient(const ResponseNorm<T>& norm, int64_t rows, const T* x, const T* y,
                      const T* dy, T* work, T* dx) {
  ResponseNorms(norm, rows, x, work, dx);
  const Neighbours<T> pulls(norm, work);
  ForEachSlot<T>(rows, norm.columns, [&](int64_t i, Slot<T> slot) {
    const int64_t row = i * norm.columns;
    const Packet<T> base = slot.Read(dx + row);
    pulls.Set(i, slot, slot.Read(dy + row) * slot.Read(y + row) / base);
    slot.Write(dx + row, slot.Read(dy + row) * InversePower(base, norm.beta));
  });
  ForEachSlot<T>(rows, norm.columns, [&](int64_t i, Slot<T> slot) {
    const int64_t row = i * norm.columns;
    slot.Add(dx + row, slot.Read(x + row) * pulls.Sum(i, slot) * (-2 * norm.alpha * norm.beta));
  });
}

}  // namespace headrace::simd
