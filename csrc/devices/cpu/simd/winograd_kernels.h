// The transforms of Winograd's minimal filtering, at the points 0, ±kNear, ±kFar and infinity.
#pragma once

#include <cstdint>

#include "devices/cpu/simd/packet_math.h"
#include "devices/cpu/simd/windowed.h"

namespace headrace::simd {

// Nearly reciprocal points round several times less than the customary 1 and 2.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;

using Floats = Packet<float>;

constexpr float Power(float base, int exponent) {
  float result = 1;
  for (int i = 0; i < exponent; ++i) result *= base;
  return result;
}

// Each transform is along one axis, and has kPixels on one side and the points on the other.

// The values of a polynomial. At infinity, that is its leading coefficient.
template <int kCount>
struct Evaluation {
  static constexpr int kPixels = kCount;

  [[gnu::always_inline]] static void AtPair(const Floats* x, float point, Floats* y) {
    Floats parts[2] = {x[0], x[1] * point};  // even and odd
#pragma GCC unroll 4
    for (int i = 2; i < kCount; ++i)
      parts[i % 2] = MulAdd(x[i], Splat(Power(point, i)), parts[i % 2]);
    y[0] = parts[0] + parts[1];
    y[1] = parts[0] - parts[1];
  }
  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
    y[0] = x[0];
    AtPair(x, kNear, y + 1);
    AtPair(x, kFar, y + 3);
    y[5] = x[kCount - 1];
  }
};

// The transpose of Evaluation.
template <int kCount>
struct Collection {
  static constexpr int kPixels = kCount;

  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
    const Floats near[2] = {x[1] + x[2], x[1] - x[2]};
    const Floats far[2] = {x[3] + x[4], x[3] - x[4]};
    y[0] = x[0] + near[0] + far[0];
#pragma GCC unroll 4
    for (int i = 1; i < kCount; ++i) {
      y[i] = MulAdd(near[i % 2], Splat(Power(kNear, i)), far[i % 2] * Power(kFar, i));
    }
    y[kCount - 1] += x[5];
  }
};

// Each point's row has the coefficients of its Lagrange polynomial.
struct InputTransform {
  static constexpr int kPixels = kWinogradSide;

  [[gnu::always_inline]] static void AtPair(const Floats* x, float point, float other, Floats* y) {
    const float scale = 1 / (2 * point * point * (point * point - other * other));
    const Floats even = MulAdd(x[2], Splat(-other * other), x[4]) * scale;
    const Floats odd = MulAdd(x[1], Splat(-other * other), x[3]);
    y[0] = MulAdd(odd, Splat(point * scale), even);
    y[1] = MulAdd(odd, Splat(-point * scale), even);
  }
  [[gnu::always_inline]] static void Apply(const Floats* x, Floats* y) {
    constexpr float kSum = kNear * kNear + kFar * kFar;
    constexpr float kProduct = kNear * kNear * kFar * kFar;
    y[0] = MulAdd(MulAdd(x[2], Splat(-kSum), x[4]), Splat(1 / kProduct), x[0]);
    AtPair(x, kNear, kFar, y + 1);
    AtPair(x, kFar, kNear, y + 3);
    y[5] = MulAdd(x[1], Splat(kProduct), MulAdd(x[3], Splat(-kSum), x[5]));
  }
};

// Applies a transform from kIn to kOut values along the rows of a square, and then down it.
template <typename Transform, int kIn, int kOut>
[[gnu::always_inline]] inline void TransformSquare(const auto& load, const auto& store) {
  Floats across[kIn][kOut];
  Floats line[kIn];
#pragma GCC unroll 6
  for (int i = 0; i < kIn; ++i) {
#pragma GCC unroll 6
    for (int j = 0; j < kIn; ++j) line[j] = load(i * kIn + j);
    Transform::Apply(line, across[i]);
  }
#pragma GCC unroll 6
  for (int j = 0; j < kOut; ++j) {
    Floats down[kOut];
#pragma GCC unroll 6
    for (int i = 0; i < kIn; ++i) line[i] = across[i][j];
    Transform::Apply(line, down);
#pragma GCC unroll 6
    for (int i = 0; i < kOut; ++i) store(i * kOut + j, down[i]);
  }
}

template <typename Transform>
[[gnu::flatten]] void ToPoints(const float* const* pixels, int64_t count, float* points,
                               int64_t step) {
  for (int64_t at = 0; at < count; at += kLanes<float>) {
    TransformSquare<Transform, Transform::kPixels, kWinogradSide>(
        [&](int i) { return Load(pixels[i] + at); },
        [&](int i, Floats value) { Store(points + i * step + at, value); });
  }
}

template <typename Transform>
[[gnu::flatten]] void ToPixels(const float* points, int64_t step, int64_t count,
                               float* const* pixels) {
  for (int64_t at = 0; at < count; at += kLanes<float>) {
    TransformSquare<Transform, kWinogradSide, Transform::kPixels>(
        [&](int i) { return Load(points + i * step + at); },
        [&](int i, Floats value) { Store(pixels[i] + at, value); });
  }
}

}  // namespace headrace::simd
