// Resizing along one axis, as a sparse matrix from the old pixels to the new. An image is resized
// by one such matrix for each axis, and its gradient by their transposes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

// Where the new pixels lie among the old. Models depend on the float32 rounding here.
class PixelGrid {
 public:
  // Throws unless both sizes are positive and at most one option is set.
  PixelGrid(int64_t old_size, int64_t new_size, bool align_corners, bool half_pixel_centers);

  // The two old pixels around a new one, and how far it is from the first towards the second.
  struct Between {
    int64_t lower;
    int64_t upper;
    float fraction;
  };
  Between Neighbors(int64_t i) const;
  int64_t Nearest(int64_t i) const;

  int64_t old_size() const { return old_size_; }
  int64_t new_size() const { return new_size_; }
  bool has_half_pixel_centers() const { return half_pixel_centers_; }
  // The width of a new pixel, in old ones.
  float scale() const { return scale_; }
  float Position(int64_t i) const;
  // The closest old pixel that exists.
  int64_t Clamp(int64_t old) const;

 private:
  int64_t old_size_;
  int64_t new_size_;
  bool align_corners_;
  bool half_pixel_centers_;
  float scale_;
};

// The grid along an axis of the images, from the op's input to its output or the other way.
PixelGrid GridOf(const BindContext& b, int axis, bool is_gradient = false);

class Resampling {
 public:
  struct Tap {
    int64_t source;
    float weight;
  };

  static Resampling Nearest(const PixelGrid& grid);
  static Resampling Linear(const PixelGrid& grid);
  static Resampling Cubic(const PixelGrid& grid);
  // Sums over the old pixels that a new one covers. Dividing by the grid's scale gives the mean.
  static Resampling Area(const PixelGrid& grid);

  Resampling Transposed() const;

  int64_t sources() const { return sources_; }
  int64_t size() const { return std::ssize(starts_) - 1; }
  int64_t num_taps() const { return std::ssize(taps_); }
  std::span<const Tap> operator[](int64_t i) const {
    return {taps_.data() + starts_[i], taps_.data() + starts_[i + 1]};
  }

 private:
  // Room is taken at once, so that an absurd size fails before it has filled the memory.
  Resampling(int64_t sources, int64_t expected_taps) : sources_(sources) {
    taps_.reserve(expected_taps);
  }
  void EndPixel() { starts_.push_back(num_taps()); }

  int64_t sources_;
  std::vector<int64_t> starts_ = {0};
  std::vector<Tap> taps_;
};

}  // namespace headrace
