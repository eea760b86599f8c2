#include "devices/common/resampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/status.h"

namespace headrace {
namespace {

int64_t Floor(float x) { return static_cast<int64_t>(std::floor(x)); }

// The cubic convolution kernel of Keys (1981) at a distance of at most 2.
float CubicWeight(double distance, double a) {
  const double d = distance;
  return static_cast<float>(d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1
                                   : a * (((d - 5) * d + 8) * d - 4));
}

}  // namespace

PixelGrid::PixelGrid(int64_t old_size, int64_t new_size, bool align_corners,
                     bool half_pixel_centers)
    : old_size_(old_size),
      new_size_(new_size),
      align_corners_(align_corners),
      half_pixel_centers_(half_pixel_centers) {
  if (old_size <= 0 || new_size <= 0) {
    throw InvalidArgument("Cannot resize an axis of ", old_size, " pixels to ", new_size);
  }
  if (align_corners && half_pixel_centers) {
    throw InvalidArgument("align_corners and half_pixel_centers exclude each other");
  }
  const int64_t trimmed = align_corners && new_size > 1 ? 1 : 0;
  scale_ = static_cast<float>(old_size - trimmed) / static_cast<float>(new_size - trimmed);
}

float PixelGrid::Position(int64_t i) const {
  const auto x = static_cast<float>(i);
  return half_pixel_centers_ ? (x + 0.5F) * scale_ - 0.5F : x * scale_;
}

int64_t PixelGrid::Clamp(int64_t old) const { return std::clamp<int64_t>(old, 0, old_size_ - 1); }

PixelGrid::Between PixelGrid::Neighbors(int64_t i) const {
  const float x = Position(i);
  return {Clamp(Floor(x)), Clamp(Floor(std::ceil(x))), x - std::floor(x)};
}

int64_t PixelGrid::Nearest(int64_t i) const {
  const float x = (static_cast<float>(i) + (half_pixel_centers_ ? 0.5F : 0)) * scale_;
  return Clamp(Floor(align_corners_ ? std::round(x) : x));
}

PixelGrid GridOf(const BindContext& b, int axis, bool is_gradient) {
  const int64_t input = b.input_shape(0).dim(axis);
  const int64_t output = b.output_shape(0).dim(axis);
  const AttrValue* half = b.node().attrs.Find("half_pixel_centers");
  return {is_gradient ? output : input, is_gradient ? input : output,
          b.attr("align_corners").AsBool(), half != nullptr && half->AsBool()};
}

Resampling Resampling::Nearest(const PixelGrid& grid) {
  Resampling result(grid.old_size(), grid.new_size());
  for (int64_t i = 0; i < grid.new_size(); ++i) {
    result.taps_.push_back({grid.Nearest(i), 1});
    result.EndPixel();
  }
  return result;
}

Resampling Resampling::Linear(const PixelGrid& grid) {
  Resampling result(grid.old_size(), 2 * grid.new_size());
  for (int64_t i = 0; i < grid.new_size(); ++i) {
    const auto [lower, upper, fraction] = grid.Neighbors(i);
    result.taps_.push_back({lower, 1 - fraction});
    result.taps_.push_back({upper, fraction});
    result.EndPixel();
  }
  return result;
}

// With half-pixel centres, pixels beyond the edge are left out. Otherwise they repeat the edge, and
// the kernel is sharper. As in TensorFlow, positions are rounded to a 1024th of a pixel.
Resampling Resampling::Cubic(const PixelGrid& grid) {
  const bool half = grid.has_half_pixel_centers();
  Resampling result(grid.old_size(), 4 * grid.new_size());
  for (int64_t i = 0; i < grid.new_size(); ++i) {
    const float x = grid.Position(i);
    const float fraction = std::rint((x - std::floor(x)) * 1024) / 1024;
    std::array<Tap, 4> taps{};
    float total = 0;
    for (int j = 0; j < 4; ++j) {
      const int64_t source = Floor(x) + j - 1;
      const float weight = CubicWeight(std::abs(j - 1 - double{fraction}), half ? -0.5 : -0.75);
      taps[j] = {grid.Clamp(source), half && source != grid.Clamp(source) ? 0 : weight};
      total += taps[j].weight;
    }
    for (const Tap& tap : taps)
      result.taps_.push_back({tap.source, tap.weight / (half ? total : 1)});
    result.EndPixel();
  }
  return result;
}

Resampling Resampling::Area(const PixelGrid& grid) {
  Resampling result(grid.old_size(), grid.old_size() + grid.new_size());
  for (int64_t i = 0; i < grid.new_size(); ++i) {
    const float begin = grid.Position(i);
    const float end = grid.Position(i + 1);
    for (int64_t source = Floor(begin); source < Floor(std::ceil(end)); ++source) {
      const auto edge = static_cast<float>(source);
      result.taps_.push_back({grid.Clamp(source), std::min(edge + 1, end) - std::max(edge, begin)});
    }
    result.EndPixel();
  }
  return result;
}

Resampling Resampling::Transposed() const {
  Resampling result(size(), num_taps());
  result.starts_.resize(sources_ + 1);
  for (const Tap& tap : taps_) ++result.starts_[tap.source + 1];
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
  result.taps_.resize(taps_.size());
  std::vector<int64_t> next = result.starts_;
  for (int64_t i = 0; i < size(); ++i) {
    for (const Tap& tap : (*this)[i]) result.taps_[next[tap.source]++] = {i, tap.weight};
  }
  return result;
}

}  // namespace headrace
