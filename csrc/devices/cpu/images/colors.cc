// Kernels that go by way of hue, saturation and value.
#include <algorithm>
#include <array>
#include <cmath>

#include "devices/cpu/short_floats.h"

namespace headrace {
namespace {

template <typename T>
using Color = std::array<T, 3>;

// A colour as its place on the hexagon of hues, in [0, 6], and its largest and smallest channel.
template <typename T>
struct Hexagonal {
  explicit Hexagonal(Color<T> rgb)
      : high(std::max(std::max(rgb[0], rgb[1]), rgb[2])),
        low(std::min(std::min(rgb[0], rgb[1]), rgb[2])) {
    const auto [r, g, b] = rgb;
    const T range = high - low;
    // Which channel is the largest is too hard to predict for a branch.
    const Color<T> turns = {g - b, b - r + 2 * range, r - g + 4 * range};
    hue = range > 0 ? turns[int{r != high} << int{g != high}] / range : 0;
    hue += static_cast<T>(6 * int{hue < 0});
  }

  T Saturation() const { return high > 0 ? (high - low) / high : 0; }

  T high;
  T low;
  T hue;
};

// max(x, 0), exactly, and with no branch.
template <typename T>
T Ramp(T x) {
  return (x + std::abs(x)) / 2;
}

template <typename T>
Color<T> ToRgb(T hue, T low, T high) {
  const auto channel = [&](T share) { return high - (high - low) * Ramp(1 - Ramp(share)); };
  return {channel(std::abs(hue - 3) - 1), channel(2 - std::abs(hue - 2)),
          channel(2 - std::abs(hue - 4))};
}

// These take a colour, and the op's second input if it has one.

template <typename T>
Color<T> RgbToHsv(Color<T> rgb, T /*unused*/) {
  const Hexagonal color(rgb);
  return {color.hue / 6, color.Saturation(), color.high};
}

template <typename T>
Color<T> HsvToRgb(Color<T> hsv, T /*unused*/) {
  return ToRgb(hsv[0] * 6, hsv[2] * (1 - hsv[1]), hsv[2]);
}

Color<float> TurnHue(Color<float> rgb, float delta) {
  const Hexagonal color(rgb);
  const float hue = color.hue + 6 * (delta - std::floor(delta));
  return ToRgb(hue - static_cast<float>(6 * int{hue >= 6}), color.low, color.high);
}

Color<float> ScaleSaturation(Color<float> rgb, float scale) {
  const Hexagonal color(rgb);
  const float saturation = std::min(std::max(color.Saturation() * scale, 0.0F), 1.0F);
  const float range = color.high - color.low;
  const float stretch = range > 0 ? color.high * saturation / range : 0;
  const float low = color.high * (1 - saturation);
  for (float& channel : rgb) channel = low + (channel - color.low) * stretch;
  return rgb;
}

template <typename T, Color<T> (*kChange)(Color<T>, T)>
Kernel BindColors(BindContext& b) {
  return [count = b.input_shape(0).num_elements() / 3,
          has_amount = b.num_inputs() > 1](KernelContext& k) {
    k.pool().ParallelRanges(count, 6, [&](int64_t begin, int64_t end) {
      const T amount = has_amount ? *k.input<T>(1) : 0;
      const T* in = k.input<T>(0);
      T* out = k.output<T>(0);
      for (int64_t i = 3 * begin; i < 3 * end; i += 3) {
        const Color<T> color = kChange({in[i], in[i + 1], in[i + 2]}, amount);
        for (int c = 0; c < 3; ++c) out[i + c] = color[c];
      }
    });
  };
}

template <Color<float> (*kChange)(Color<float>, float)>
void AddFloat32(KernelRegistry& kernels, std::string_view op) {
  kernels.Add(op, {DType::kFloat32}, BindColors<float, kChange>);
  kernels.Add(op, kShortFloatTypes, InFloat32<BindColors<float, kChange>>);
}

void AddKernels(KernelRegistry& kernels) {
  AddFloat32<RgbToHsv<float>>(kernels, "RGBToHSV");
  AddFloat32<HsvToRgb<float>>(kernels, "HSVToRGB");
  AddFloat32<TurnHue>(kernels, "AdjustHue");
  AddFloat32<ScaleSaturation>(kernels, "AdjustSaturation");
  kernels.Add("RGBToHSV", {DType::kFloat64}, BindColors<double, RgbToHsv<double>>);
  kernels.Add("HSVToRGB", {DType::kFloat64}, BindColors<double, HsvToRgb<double>>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
