// Reductions of rows and of columns. The order in which elements combine depends on `length` alone.
#pragma once

#include <cstdint>
#include <limits>

#include "devices/cpu/simd/elementwise.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// Take adds an element to a total, Merge adds two totals, and Finish adds the lanes of one.
template <typename T>
struct Summing {
  static constexpr T kIdentity = 0;
  static Packet<T> Take(Packet<T> total, Packet<T> x) { return total + x; }
  static Packet<T> Merge(Packet<T> a, Packet<T> b) { return a + b; }
  static T Finish(Packet<T> total) { return Eigen::internal::predux(total); }
};

template <typename T>
struct SummingSquares : Summing<T> {
  static Packet<T> Take(Packet<T> total, Packet<T> x) { return MulAdd(x, x, total); }
};

template <typename T>
struct Maximizing {
  static constexpr T kIdentity = -std::numeric_limits<T>::infinity();
  static Packet<T> Take(Packet<T> total, Packet<T> x) { return Max(total, x); }
  static Packet<T> Merge(Packet<T> a, Packet<T> b) { return Max(a, b); }
  static T Finish(Packet<T> total) { return Eigen::internal::predux_max(total); }
};

template <typename T>
struct Minimizing {
  static constexpr T kIdentity = std::numeric_limits<T>::infinity();
  static Packet<T> Take(Packet<T> total, Packet<T> x) { return Min(total, x); }
  static Packet<T> Merge(Packet<T> a, Packet<T> b) { return Min(a, b); }
  static T Finish(Packet<T> total) { return Eigen::internal::predux_min(total); }
};

// Combines load(i) for i in [0, length), in four chains that hide each other's latency.
template <typename Rule, typename Loader>
auto Combine(int64_t length, Loader load) {
  auto a = Splat(Rule::kIdentity);
  int64_t i = 0;
  if (length >= 4) {
    auto b = a;
    auto c = a;
    auto d = a;
    for (; i + 4 <= length; i += 4) {
      a = Rule::Take(a, load(i));
      b = Rule::Take(b, load(i + 1));
      c = Rule::Take(c, load(i + 2));
      d = Rule::Take(d, load(i + 3));
    }
    a = Rule::Merge(Rule::Merge(a, b), Rule::Merge(c, d));
  }
  for (; i < length; ++i) a = Rule::Take(a, load(i));
  return a;
}

template <typename T, typename Rule>
[[gnu::flatten]] void ReduceRows(void* result, const void* source, int64_t count, int64_t length) {
  const int64_t packets = length / kLanes<T>;
  const int64_t rest = length % kLanes<T>;
  const T* row = static_cast<const T*>(source);
  for (int64_t i = 0; i < count; ++i, row += length) {
    Packet<T> total =
        Combine<Rule>(packets, [row](int64_t j) { return Load(row + j * kLanes<T>); });
    if (rest > 0) {
      const Packet<T> last = LoadMasked(row + length - rest, rest);
      total = Rule::Take(total, FirstLanes<T>(rest) ? last : Splat(Rule::kIdentity));
    }
    static_cast<T*>(result)[i] = Rule::Finish(total);
  }
}

template <typename T, typename Rule>
[[gnu::flatten]] void ReduceColumns(void* result, const void* source, int64_t count, int64_t length,
                                    int64_t stride) {
  // Rows that are far apart compete for one set of the cache, so only a few are read at a time.
  constexpr int64_t kNearBytes = 256;
  const int64_t band = stride * int64_t{sizeof(T)} <= kNearBytes ? 128 : 8;
  const int64_t rest = count % kLanes<T>;
  const int64_t whole = count - rest;
  T* out = static_cast<T*>(result);
  for (int64_t first = 0; first < length; first += band) {
    const T* in = static_cast<const T*>(source) + first * stride;
    const int64_t rows = std::min(band, length - first);
    for (int64_t i = 0; i < whole; i += kLanes<T>) {
      const auto total = Combine<Rule>(rows, [=](int64_t j) { return Load(in + j * stride + i); });
      Store(out + i, first == 0 ? total : Rule::Merge(Load(out + i), total));
    }
    if (rest > 0) {
      const auto total =
          Combine<Rule>(rows, [=](int64_t j) { return LoadMasked(in + j * stride + whole, rest); });
      StorePartial(out + whole,
                   first == 0 ? total : Rule::Merge(LoadPartial(out + whole, rest), total), rest);
    }
  }
}

template <typename T>
constexpr Reducers MakeReducers() {
  return {
      .sum = {ReduceRows<T, Summing<T>>, ReduceColumns<T, Summing<T>>},
      .max = {ReduceRows<T, Maximizing<T>>, ReduceColumns<T, Maximizing<T>>},
      .min = {ReduceRows<T, Minimizing<T>>, ReduceColumns<T, Minimizing<T>>},
      .sum_of_squares = {ReduceRows<T, SummingSquares<T>>, nullptr},
  };
}

}  // namespace headrace::simd
