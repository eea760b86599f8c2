// The sine and cosine of doubles, which Eigen 3.4 does not vectorize.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// The Taylor series of cos(r), or with kOdd that of sin(r) / r, short of its leading 1.
template <bool kOdd>
[[gnu::always_inline]] inline Packet<double> SineSeries(Packet<double> square) {
  static constexpr auto kCoefficients = [] {
    std::array<double, 8> terms{};  // enough for |r| up to pi / 4
    double factorial = 1;
    int n = kOdd ? 1 : 0;
    for (auto term = terms.rbegin(); term != terms.rend(); ++term, n += 2) {
      factorial *= -(n + 1) * (n + 2);
      *term = 1 / factorial;
    }
    return terms;
  }();
  Packet<double> sum = {};
#pragma GCC unroll 8
  for (const double coefficient : kCoefficients) sum = MulAdd(sum, square, Splat(coefficient));
  return sum * square;
}

template <bool kCosine>
[[gnu::always_inline]] inline Packet<double> SineOrCosine(Packet<double> x) {
  using P = Packet<double>;
  // The sum is pi / 2. All but the last have 33 bits, so their products with `quarters` are exact.
  constexpr std::array kHalfPi = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                  0x1.b839a252049c1p-104};
  constexpr double kLargestReduced = 1e6;
  const P quarters = Round(x * (2 * std::numbers::inv_pi));
  P r = x;
#pragma GCC unroll 4
  for (const double part : kHalfPi) r = MulAdd(quarters, Splat(-part), r);

  const P halves = (kCosine ? quarters + 1 : quarters) * 0.5;
  const P whole_halves = Floor(halves);
  const P sine = MulAdd(r, SineSeries<true>(r * r), r);
  P result = halves == whole_halves ? sine : 1 + SineSeries<false>(r * r);
  result = whole_halves == 2 * Floor(whole_halves * 0.5) ? result : -result;
  if (!kCosine) result = x == 0 ? x : result;  // keeps the sign of zero

  const auto is_large = Abs(x) > kLargestReduced;
  if (Eigen::internal::predux_any(reinterpret_cast<P>(is_large))) {
    for (int i = 0; i < kLanes<double>; ++i) {
      if (is_large[i] != 0) result[i] = kCosine ? std::cos(x[i]) : std::sin(x[i]);
    }
  }
  return result;
}

}  // namespace headrace::simd
