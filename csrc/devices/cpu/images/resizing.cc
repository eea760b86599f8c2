// Kernels of the resize ops and their gradients. Threads share out the rows of the result.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "devices/common/resampling.h"
#include "devices/cpu/loops.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/stages.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Eigen's loops pay for themselves on a pixel with this many channels.
constexpr int64_t kManyChannels = 8;

template <typename T>
auto Vector(T* data, int64_t count) {
  using Array = Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Array, Array>>(data, count);
}

// A kernel that converts its input to `dtype`, runs `stage`, and converts the result.
Kernel BindInType(BindContext& b, DType dtype, Stage stage) {
  Stages stages(b.input(0).dtype, b.input_shape(0).num_elements());
  stages.Convert(WideType(b.input(0).dtype));
  stages.Convert(dtype);
  stages.Add(std::move(stage), dtype, b.output_shape(0).num_elements());
  stages.Convert(WideType(b.output(0).dtype));
  stages.Convert(b.output(0).dtype);
  return std::move(stages).Bind(b);
}

// out = the sum of the weighted vectors of `in`, which have `width` elements each.
template <typename T>
void Blend(std::span<const Resampling::Tap> taps, const T* in, int64_t width, T* out) {
  if (width >= kManyChannels) {
    std::fill_n(out, width, 0);
    for (const auto [source, weight] : taps) {
      Vector(out, width) += Vector(in + source * width, width) * T{weight};
    }
    return;
  }
  for (int64_t i = 0; i < width; ++i) {
    T sum = 0;
    for (const auto [source, weight] : taps) sum += in[source * width + i] * weight;
    out[i] = sum;
  }
}

template <typename T>
Kernel BindResampling(BindContext& b, const Resampling& down, const Resampling& across,
                      float factor = 1) {
  const int64_t channels = b.output_shape(0).dim(3);
  const int64_t rows = b.output_shape(0).dim(0) * down.size();
  const int64_t in_width = across.sources() * channels;
  const int64_t out_width = across.size() * channels;
  const auto nanos = static_cast<double>(in_width * down.num_taps()) / (4.0 * down.size()) +
                     static_cast<double>(channels * across.num_taps()) / 2;
  return BindInType(b, kDTypeOf<T>, [=](void* out, const void* in, ThreadPool& pool) {
    pool.ParallelRanges(rows, nanos, [&](int64_t begin, int64_t end) {
      std::vector<T> blended(in_width);
      for (int64_t row = begin; row < end; ++row) {
        const T* image = static_cast<const T*>(in) + row / down.size() * down.sources() * in_width;
        T* result = static_cast<T*>(out) + row * out_width;
        Blend(down[row % down.size()], image, in_width, blended.data());
        for (int64_t x = 0; x < across.size(); ++x) {
          Blend(across[x], blended.data(), channels, result + x * channels);
        }
        if (factor != 1) Vector(result, out_width) *= T{factor};
      }
    });
  });
}

Kernel BindBicubic(BindContext& b) {
  return BindResampling<float>(b, Resampling::Cubic(GridOf(b, 1)), Resampling::Cubic(GridOf(b, 2)));
}

Kernel BindArea(BindContext& b) {
  const PixelGrid down = GridOf(b, 1);
  const PixelGrid across = GridOf(b, 2);
  return BindResampling<float>(b, Resampling::Area(down), Resampling::Area(across),
                               1 / (down.scale() * across.scale()));
}

template <Resampling (*kMethod)(const PixelGrid&)>
Kernel BindGradient(BindContext& b) {
  const Resampling down = kMethod(GridOf(b, 1, true)).Transposed();
  const Resampling across = kMethod(GridOf(b, 2, true)).Transposed();
  return WideType(b.input(0).dtype) == DType::kFloat32 ? BindResampling<float>(b, down, across)
                                                       : BindResampling<double>(b, down, across);
}

void Interpolate(const float* from, const float* to, float fraction, int64_t count, float* out) {
  if (count >= kManyChannels) {
    Vector(out, count) = Vector(from, count) + (Vector(to, count) - Vector(from, count)) * fraction;
    return;
  }
  for (int64_t i = 0; i < count; ++i) out[i] = from[i] + (to[i] - from[i]) * fraction;
}

// Interpolates, where the others weigh, so that an even colour stays exactly as it is: programs
// truncate the result to integers.
Kernel BindBilinear(BindContext& b) {
  const PixelGrid down = GridOf(b, 1);
  const PixelGrid across = GridOf(b, 2);
  std::vector<PixelGrid::Between> columns(across.new_size());
  for (int64_t x = 0; x < across.new_size(); ++x) columns[x] = across.Neighbors(x);
  const int64_t channels = b.output_shape(0).dim(3);
  const int64_t rows = b.output_shape(0).dim(0) * down.new_size();
  const int64_t width = across.new_size() * channels;

  return BindInType(b, DType::kFloat32, [=](void* out, const void* in, ThreadPool& pool) {
    pool.ParallelRanges(rows, static_cast<double>(width), [&](int64_t begin, int64_t end) {
      // The last even and the last odd row of the input, stretched to the new width.
      std::vector<float> kept(2 * width);
      std::array<int64_t, 2> kept_rows = {-1, -1};
      const auto stretched = [&](int64_t row) {
        float* result = kept.data() + row % 2 * width;
        if (std::exchange(kept_rows[row % 2], row) == row) return result;
        const float* pixels = static_cast<const float*>(in) + row * across.old_size() * channels;
        for (float* pixel = result; const auto& [left, right, fraction] : columns) {
          Interpolate(pixels + left * channels, pixels + right * channels, fraction, channels,
                      pixel);
          pixel += channels;
        }
        return result;
      };
      for (int64_t row = begin; row < end; ++row) {
        const int64_t first = row / down.new_size() * down.old_size();
        const auto [top, bottom, fraction] = down.Neighbors(row % down.new_size());
        Interpolate(stretched(first + top), stretched(first + bottom), fraction, width,
                    static_cast<float*>(out) + row * width);
      }
    });
  });
}

Kernel BindNearest(BindContext& b) {
  const PixelGrid down = GridOf(b, 1);
  const PixelGrid across = GridOf(b, 2);
  std::vector<int64_t> columns(across.new_size());
  for (int64_t x = 0; x < across.new_size(); ++x) columns[x] = across.Nearest(x);
  const Rows pixels(b.input(0).dtype, b.input_shape(0).dim(3));
  const Rows lines(pixels.dtype(), pixels.width() * across.new_size());
  const int64_t rows = b.output_shape(0).dim(0) * down.new_size();
  const double nanos = pixels.copy_nanos() * static_cast<double>(across.new_size());

  return [=](KernelContext& k) {
    k.pool().ParallelRanges(rows, nanos, [&](int64_t begin, int64_t end) {
      int64_t previous = -1;
      for (int64_t row = begin; row < end; ++row) {
        const int64_t source =
            row / down.new_size() * down.old_size() + down.Nearest(row % down.new_size());
        if (std::exchange(previous, source) == source) {
          lines.Copy(k.output(0), row - 1, k.output(0), row);
          continue;
        }
        const void* from = pixels.At(k.input(0), source * across.old_size());
        void* to = lines.At(k.output(0), row);
        for (int64_t x = 0; x < across.new_size(); ++x) pixels.Copy(from, columns[x], to, x);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ResizeBilinear", kRealTypes, BindBilinear);
  kernels.Add("ResizeBicubic", kRealTypes, BindBicubic);
  kernels.Add("ResizeArea", kRealTypes, BindArea);
  kernels.Add("ResizeNearestNeighbor", kRealTypes, BindNearest);
  kernels.Add("ResizeBilinearGrad", kFloatTypes, BindGradient<Resampling::Linear>);
  kernels.Add("ResizeBicubicGrad", kFloatTypes, BindGradient<Resampling::Cubic>);
  kernels.Add("ResizeNearestNeighborGrad", kRealTypes, BindGradient<Resampling::Nearest>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
