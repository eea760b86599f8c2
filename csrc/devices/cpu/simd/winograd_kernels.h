// The transforms of Winograd's minimal filtering. A side's points are zero, pairs of opposite sign,
// and infinity.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "devices/cpu/simd/packet_math.h"
#include "devices/cpu/simd/windowed.h"

namespace headrace::simd {

// Nearly reciprocal points round several times less than the customary 1 and 2.
template <int kSide>
inline constexpr std::array<float, kSide / 2 - 1> kPairs = {0.625F, 1.5F};
template <>
inline constexpr std::array<float, 3> kPairs<8> = {0.5F, 1, 2};

using Floats = Packet<float>;

constexpr float Power(float base, int exponent) {
  float result = 1;
  for (int i = 0; i < exponent; ++i) result *= base;
  return result;
}

// Each transform is along one axis, and has kPixels on one side and kPoints on the other.

// The values of a polynomial. At infinity, that is its leading coefficient.
template <int kSide, int kCount>
struct Evaluation {
  static constexpr int kPixels = kCount;
  static constexpr int kPoints = kSide;

  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
    y[0] = x[0];
#pragma GCC unroll 4
    for (int pair = 0; pair < kSide / 2 - 1; ++pair) {
      const float point = kPairs<kSide>[pair];
      Floats parts[2] = {x[0], x[1] * point};  // even and odd
#pragma GCC unroll 4
      for (int i = 2; i < kCount; ++i)
        parts[i % 2] = MulAdd(x[i], Splat(Power(point, i)), parts[i % 2]);
      y[2 * pair + 1] = parts[0] + parts[1];
      y[2 * pair + 2] = parts[0] - parts[1];
    }
    y[kSide - 1] = x[kCount - 1];
  }
};

// The transpose of Evaluation.
template <int kSide, int kCount>
struct Collection {
  static constexpr int kPixels = kCount;
  static constexpr int kPoints = kSide;

  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
#pragma GCC unroll 4
    for (int pair = 0; pair < kSide / 2 - 1; ++pair) {
      const Floats parts[2] = {x[2 * pair + 1] + x[2 * pair + 2],
                               x[2 * pair + 1] - x[2 * pair + 2]};
      y[0] = (pair == 0 ? x[0] : y[0]) + parts[0];
#pragma GCC unroll 4
      for (int i = 1; i < kCount; ++i) {
        const Floats power = Splat(Power(kPairs<kSide>[pair], i));
        y[i] = pair == 0 ? parts[i % 2] * power : MulAdd(parts[i % 2], power, y[i]);
      }
    }
    y[kCount - 1] += x[kSide - 1];
  }
};

// Each point's row has the coefficients of its Lagrange polynomial.
template <int kSide>
struct InputTransform {
  static constexpr int kPixels = kSide;
  static constexpr int kPoints = kSide;
  static constexpr int kNumPairs = kSide / 2 - 1;

  // The monic polynomial in z squared that is zero at every pair but one, or at all for kNumPairs.
  struct Vanishing {
    std::array<float, kNumPairs + 1> coefficients = {1};
    int degree = 0;
    float at_spared = 1;  // its value there, or at zero
  };
  static constexpr auto kVanishing = [] {
    std::array<Vanishing, kNumPairs + 1> all;
    for (int spared = 0; spared <= kNumPairs; ++spared) {
      auto& [coefficients, degree, at_spared] = all[spared];
      for (int pair = 0; pair < kNumPairs; ++pair) {
        if (pair == spared) continue;
        const float root = Power(kPairs<kSide>[pair], 2);
        for (int i = ++degree; i >= 0; --i)
          coefficients[i] = (i > 0 ? coefficients[i - 1] : 0) - root * coefficients[i];
        at_spared *= (spared < kNumPairs ? Power(kPairs<kSide>[spared], 2) : 0) - root;
      }
    }
    return all;
  }();

  // Weighs every second element by the coefficients, from the `first` on.
  [[gnu::always_inline]] static Floats Weigh(const Vanishing& by, const Floats* x, int first = 0) {
    Floats sum = x[2 * by.degree];
#pragma GCC unroll 4
    for (int i = by.degree - 1; i >= first; --i)
      sum = MulAdd(x[2 * i], Splat(by.coefficients[i]), sum);
    return sum;
  }
  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
    y[0] = MulAdd(Weigh(kVanishing[kNumPairs], x, 1), Splat(1 / kVanishing[kNumPairs].at_spared),
                  x[0]);
#pragma GCC unroll 4
    for (int pair = 0; pair < kNumPairs; ++pair) {
      const float point = kPairs<kSide>[pair];
      const float scale = 1 / (2 * point * point * kVanishing[pair].at_spared);
      const Floats even = Weigh(kVanishing[pair], x + 2) * scale;
      const Floats odd = Weigh(kVanishing[pair], x + 1);
      y[2 * pair + 1] = MulAdd(odd, Splat(point * scale), even);
      y[2 * pair + 2] = MulAdd(odd, Splat(-point * scale), even);
    }
    y[kSide - 1] = Weigh(kVanishing[kNumPairs], x + 1);
  }
};

// Applies a transform from kIn to kOut values along the rows of a square, and then down it.
template <typename Transform, int kIn, int kOut>
[[gnu::always_inline]] inline void TransformSquare(const auto& load, const auto& store) {
  Floats across[kIn][kOut];
  Floats line[kIn];
#pragma GCC unroll 8
  for (int i = 0; i < kIn; ++i) {
#pragma GCC unroll 8
    for (int j = 0; j < kIn; ++j) line[j] = load(i * kIn + j);
    Transform::Apply(line, across[i]);
  }
#pragma GCC unroll 8
  for (int j = 0; j < kOut; ++j) {
    Floats down[kOut];
#pragma GCC unroll 8
    for (int i = 0; i < kIn; ++i) line[i] = across[i][j];
    Transform::Apply(line, down);
#pragma GCC unroll 8
    for (int i = 0; i < kOut; ++i) store(i * kOut + j, down[i]);
  }
}

template <typename Transform>
[[gnu::flatten]] void ToPoints(const float* const* pixels, int64_t count, float* points,
                               int64_t step) {
  for (int64_t at = 0; at < count; at += kLanes<float>) {
    TransformSquare<Transform, Transform::kPixels, Transform::kPoints>(
        [&](int i) { return Load(pixels[i] + at); },
        [&](int i, Floats value) { Store(points + i * step + at, value); });
  }
}

template <typename Transform>
[[gnu::flatten]] void ToPixels(const float* points, int64_t step, int64_t count,
                               float* const* pixels) {
  for (int64_t at = 0; at < count; at += kLanes<float>) {
    TransformSquare<Transform, Transform::kPoints, Transform::kPixels>(
        [&](int i) { return Load(points + i * step + at); },
        [&](int i, Floats value) { Store(pixels[i] + at, value); });
  }
}

// For filters and tiles of at least kFewest pixels each way.
template <int kSide, int kFewest>
constexpr WinogradKernels WinogradOf() {
  WinogradKernels kernels = {kSide, ToPoints<InputTransform<kSide>>};
  [&]<int... kMore>(std::integer_sequence<int, kMore...>) {
    ((kernels.evaluate[kFewest + kMore] = ToPoints<Evaluation<kSide, kFewest + kMore>>), ...);
    ((kernels.collect[kFewest + kMore] = ToPixels<Collection<kSide, kFewest + kMore>>), ...);
  }(std::make_integer_sequence<int, kMostWinogradTaps + 1 - kFewest>());
  return kernels;
}

}  // namespace headrace::simd
