// A module's kernels for images: convolution, pooling and normalization. Channels come last.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace headrace::simd {

inline constexpr int kGatheredStripRows = 6;

// c[c_rows[i] + j] = sum over k of a[a_rows[i] + a_depth[k]] * b[k][j], for one panel of columns.
// The rows of b are adjacent, and padded to whole packets. No size is zero.
template <typename T>
struct GatheredProduct {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  const T* a;
  const int64_t* a_rows;
  const int64_t* a_depth;
  const T* b;  // the memory that follows it is fetched for the next product
  T* c;
  const int64_t* c_rows;
  bool accumulate = false;
};

// Windows of one shape at regular steps. Window i has its taps at x[i * step + taps[t]], and its
// result at y[i * channels].
struct WindowRun {
  int64_t count;
  int64_t step;
  int64_t channels;
  const int64_t* taps;
  int64_t num_taps;
};

template <typename T>
struct PoolingKernels {
  // NaNs are passed over.
  void (*max)(const WindowRun& run, const T* x, T* y);
  void (*sum)(const WindowRun& run, const T* x, T divisor, T* y);
  // Adds dy / divisor to every tap.
  void (*spread)(const WindowRun& run, const T* dy, T divisor, T* dx);
  // Adds dy to the first tap that equals y or, given a tolerance, to all that are closer than it.
  void (*route)(const WindowRun& run, const T* x, const T* y, const T* dy, T tolerance, T* dx);
};

// (x[i][j] - center[j]) for a row-major x.
template <typename T>
struct Centered {
  const T* x;
  const T* center;
};

template <typename T>
struct BatchNormKernels {
  // The sums down each column of u, and of u * v.
  void (*sum_columns)(int64_t rows, int64_t columns, Centered<T> u, Centered<T> v, T* sums,
                      T* products);
  // y = u * u_factor + offset, plus v * v_factor unless v is null. All three are by column.
  void (*combine)(int64_t rows, int64_t columns, Centered<T> u, const T* u_factor, const T* offset,
                  const T* v, const T* v_factor, T* y);
};

// y = x * (bias + alpha * the sum of the squares within `radius` columns) ** -beta
template <typename T>
struct ResponseNorm {
  int64_t columns;
  int64_t radius;
  T bias;
  T alpha;
  T beta;
};

template <typename T>
struct WindowedKernelsOf {
  int64_t lanes;
  int64_t panel_width;
  void (*multiply)(const GatheredProduct<T>& product);
  // For few columns: a step of the depth is a whole packet of a, and one of b for each column.
  void (*multiply_by_dots)(const GatheredProduct<T>& product);
  // Column j reads a at j further on, as a depthwise convolution does. For a panel of any width.
  void (*multiply_lanewise)(const GatheredProduct<T>& product);
  PoolingKernels<T> pooling;
  BatchNormKernels<T> batch_norm;
  // `work` is zeros, with room for each row and `radius` elements on either side of it.
  void (*normalize_response)(const ResponseNorm<T>& norm, int64_t rows, const T* x, T* work, T* y);
  void (*response_gradient)(const ResponseNorm<T>& norm, int64_t rows, const T* x, const T* y,
                            const T* dy, T* work, T* dx);
};

inline constexpr int kMostWinogradTaps = 5;
inline constexpr int kMostWinogradPoints = 8 * 8;

// Transforms between a square of pixels, each with its own address, and the points, which lie
// `step` apart. `count` channels, a multiple of the lanes, are transformed side by side.
struct WinogradKernels {
  using ToPoints = void (*)(const float* const* pixels, int64_t count, float* points, int64_t step);
  using ToPixels = void (*)(const float* points, int64_t step, int64_t count, float* const* pixels);

  // Winograd's minimal filtering works on the values of polynomials at this many points each way.
  int side;
  // For a full square of the input: the transpose of interpolation.
  ToPoints transform_input;
  // By the side of the square: evaluation, and its transpose.
  std::array<ToPoints, kMostWinogradTaps + 1> evaluate;
  std::array<ToPixels, kMostWinogradTaps + 1> collect;
};

struct WindowedKernels {
  WindowedKernelsOf<float> float32;
  WindowedKernelsOf<double> float64;
  WinogradKernels small_winograd;  // 6 points each way
  WinogradKernels large_winograd;  // 8, for four or five taps

  template <typename T>
  const WindowedKernelsOf<T>& of() const {
    if constexpr (std::is_same_v<T, float>) {
      return float32;
    } else {
      return float64;
    }
  }
};

}  // namespace headrace::simd
