// Kernels that cut windows out of images: CropAndResize, its gradients, and ExtractGlimpse.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/kernel_registry.h"
#include "devices/philox.h"

namespace headrace {
namespace {

// Where a row or a column of a crop lies in its image.
struct Sample {
  bool is_inside = false;
  int64_t lower = 0;  // offsets, in elements
  int64_t upper = 0;
  float fraction = 0;
  // How fast the position moves with the first and the last edge of the box.
  float by_first = 0;
  float by_last = 0;
};

// The geometry of the crops, which the op and its gradients share.
class Crops {
 public:
  Crops(const BindContext& b, const Shape& images, const Shape& crops, int boxes_input)
      : images_(images.dims()),
        crops_(crops.dims()),
        boxes_input_(boxes_input),
        is_nearest_(b.attr("method").AsString() == "nearest") {
    if (images_[1] == 0 || images_[2] == 0) throw InvalidArgument("The images have no pixels");
  }

  int64_t count() const { return crops_[0]; }
  int64_t channels() const { return crops_[3]; }
  int64_t image_size() const { return images_[1] * images_[2] * channels(); }
  int64_t crop_size() const { return crops_[1] * crops_[2] * channels(); }
  double crop_nanos() const { return 2 * static_cast<double>(crop_size()); }

  int64_t ImageOf(const KernelContext& k, int64_t box) const {
    const int32_t image = k.input<int32_t>(boxes_input_ + 1)[box];
    if (image < 0 || image >= images_[0]) {
      throw OutOfRange("box_ind[", box, "] = ", image, " is not in [0, ", images_[0], ")");
    }
    return image;
  }

  // Calls visit(offset, row, column) for each pixel of a crop that lies inside the image.
  template <typename Visit>
  void ForEachPixel(const KernelContext& k, int64_t box, const Visit& visit) const {
    const float* edges = k.input<float>(boxes_input_) + 4 * box;
    const std::vector<Sample> columns = Samples(2, edges[1], edges[3]);
    int64_t offset = box * crop_size();
    for (const Sample& row : Samples(1, edges[0], edges[2])) {
      for (const Sample& column : columns) {
        if (row.is_inside && column.is_inside) visit(offset, row, column);
        offset += channels();
      }
    }
  }

 private:
  std::vector<Sample> Samples(int axis, float first, float last) const {
    const int64_t size = crops_[axis];
    const int64_t stride = (axis == 1 ? images_[2] : 1) * channels();
    const auto span = static_cast<float>(images_[axis] - 1);
    const auto steps = static_cast<float>(size - 1);
    const auto offset = [&](float position) {
      return std::min(static_cast<int64_t>(position), images_[axis] - 1) * stride;
    };
    std::vector<Sample> samples(size);
    for (int64_t i = 0; i < size; ++i) {
      const auto step = static_cast<float>(i);
      float x = size > 1 ? first * span + step * ((last - first) * span / steps)
                         : 0.5F * (first + last) * span;
      if (std::isnan(x) || x < 0 || x > span) continue;
      if (is_nearest_) x = std::round(x);
      const float by_last = span * (size > 1 ? step / steps : 0.5F);
      samples[i] = {true,           offset(x), offset(std::ceil(x)), x - std::floor(x),
                    span - by_last, by_last};
    }
    return samples;
  }

  Dims images_;
  Dims crops_;
  int boxes_input_;
  bool is_nearest_;
};

float Lerp(float from, float to, float fraction) { return from + (to - from) * fraction; }

// The value at a column of the row that starts at `line`.
float Along(const float* line, const Sample& column) {
  return Lerp(line[column.lower], line[column.upper], column.fraction);
}

Kernel BindCrop(BindContext& b) {
  return [crops = Crops(b, b.input_shape(0), b.output_shape(0), 1), type = b.input(0),
          outside = b.attr("extrapolation_value").AsFloat()](KernelContext& k) {
    const Tensor images = Converted(type, k.input(0), DType::kFloat32);
    float* out = k.output<float>(0);
    k.pool().ParallelFor(crops.count(), crops.crop_nanos(), [&](int64_t box, int) {
      const float* image = images.data<float>() + crops.ImageOf(k, box) * crops.image_size();
      std::fill_n(out + box * crops.crop_size(), crops.crop_size(), outside);
      crops.ForEachPixel(k, box, [&](int64_t at, const Sample& y, const Sample& x) {
        for (int64_t c = 0; c < crops.channels(); ++c) {
          out[at + c] =
              Lerp(Along(image + y.lower + c, x), Along(image + y.upper + c, x), y.fraction);
        }
      });
    });
  };
}

// One thread takes all the boxes of an image, in order.
Kernel BindCropGradImage(BindContext& b) {
  return [crops = Crops(b, b.output_shape(0), b.input_shape(0), 1),
          type = b.output(0)](KernelContext& k) {
    const Tensor sums = Tensor::Filled(DType::kFloat32, type.shape, 0);
    const int64_t count = type.shape.dim(0);
    const double nanos = crops.crop_nanos() * crops.count() / count;
    k.pool().ParallelFor(count, nanos, [&](int64_t number, int) {
      float* image = sums.data<float>() + number * crops.image_size();
      for (int64_t box = 0; box < crops.count(); ++box) {
        if (crops.ImageOf(k, box) != number) continue;
        crops.ForEachPixel(k, box, [&](int64_t at, const Sample& y, const Sample& x) {
          const auto spread = [&](float* line, float grad) {
            line[x.lower] += grad * (1 - x.fraction);
            line[x.upper] += grad * x.fraction;
          };
          for (int64_t c = 0; c < crops.channels(); ++c) {
            const float grad = k.input<float>(0)[at + c];
            spread(image + y.lower + c, grad * (1 - y.fraction));
            spread(image + y.upper + c, grad * y.fraction);
          }
        });
      }
    });
    k.SetOutput(0, Converted(sums, type.dtype));
  };
}

Kernel BindCropGradBoxes(BindContext& b) {
  return [crops = Crops(b, b.input_shape(1), b.input_shape(0), 2),
          type = b.input(1)](KernelContext& k) {
    const Tensor images = Converted(type, k.input(1), DType::kFloat32);
    k.pool().ParallelFor(crops.count(), 2 * crops.crop_nanos(), [&](int64_t box, int) {
      const float* image = images.data<float>() + crops.ImageOf(k, box) * crops.image_size();
      float* edges = k.output<float>(0) + 4 * box;
      std::fill_n(edges, 4, 0);
      crops.ForEachPixel(k, box, [&](int64_t at, const Sample& y, const Sample& x) {
        float by_y = 0;
        float by_x = 0;
        for (int64_t c = 0; c < crops.channels(); ++c) {
          const float grad = k.input<float>(0)[at + c];
          const float* top = image + y.lower + c;
          const float* bottom = image + y.upper + c;
          by_y += grad * (Along(bottom, x) - Along(top, x));
          by_x += grad *
                  Lerp(top[x.upper] - top[x.lower], bottom[x.upper] - bottom[x.lower], y.fraction);
        }
        edges[0] += by_y * y.by_first;
        edges[1] += by_x * x.by_first;
        edges[2] += by_y * y.by_last;
        edges[3] += by_x * x.by_last;
      });
    });
  };
}

// Fills a glimpse with noise that, in each channel, resembles the image and stays in its range.
void FillWithNoise(bool is_uniform, std::span<const float> image, int64_t channels, Philox bits,
                   std::span<float> glimpse) {
  const double pixels = static_cast<double>(image.size()) / static_cast<double>(channels);
  for (int64_t c = 0; c < channels; ++c) {
    float low = image[c];
    float high = image[c];
    double mean = 0;
    double mean_square = 0;
    for (size_t i = c; i < image.size(); i += channels) {
      low = std::min(low, image[i]);
      high = std::max(high, image[i]);
      mean += image[i] / pixels;
      mean_square += image[i] * (image[i] / pixels);
    }
    const double variance = std::max(mean_square - mean * mean, 0.0);
    for (size_t i = c; i < glimpse.size(); i += channels) {
      const Philox::Block block = bits.Next();
      const double u = (block[0] + 0.5) * 0x1p-32;
      const double angle = 2 * std::numbers::pi * block[1] * 0x1p-32;
      const double value = is_uniform
                               ? low + (high - low) * u
                               : mean + std::sqrt(-2 * variance * std::log(u)) * std::cos(angle);
      glimpse[i] = std::min(std::max(static_cast<float>(value), low), high);
    }
  }
}

Kernel BindGlimpse(BindContext& b) {
  std::string noise = b.attr("noise").AsString();
  if (noise.empty()) noise = b.attr("uniform_noise").AsBool() ? "uniform" : "gaussian";
  const Dims in = b.input_shape(0).dims();
  const Dims out = b.output_shape(0).dims();
  // Where a glimpse starts. One that is far outside the image is brought up to its edge.
  const auto start = [=, normalized = b.attr("normalized").AsBool(),
                      centered = b.attr("centered").AsBool()](int axis, float center) {
    const auto size = static_cast<float>(in[axis]);
    const auto window = static_cast<float>(out[axis]);
    if (normalized) center *= size;
    if (centered) center = center / 2 + size / 2;
    return static_cast<int64_t>(std::fmin(std::fmax(center - window / 2, -window), size));
  };
  return [=](KernelContext& k) {
    const int64_t channels = in[3];
    const size_t image_size = in[1] * in[2] * channels;
    const size_t glimpse_size = out[1] * out[2] * channels;
    for (int64_t n = 0; n < in[0]; ++n) {
      const std::span image(k.input<float>(0) + n * image_size, image_size);
      const std::span glimpse(k.output<float>(0) + n * glimpse_size, glimpse_size);
      const int64_t top = start(1, k.input<float>(2)[2 * n]);
      const int64_t left = start(2, k.input<float>(2)[2 * n + 1]);
      if (noise == "zero" || image.empty()) {
        std::ranges::fill(glimpse, 0);
      } else if (top < 0 || left < 0 || top + out[1] > in[1] || left + out[2] > in[2]) {
        FillWithNoise(noise == "uniform", image, channels, Philox(n, top, left), glimpse);
      }
      const int64_t first = std::max<int64_t>(left, 0);
      const int64_t width = std::min(left + out[2], in[2]) - first;
      for (int64_t y = std::max<int64_t>(top, 0); width > 0 && y < std::min(top + out[1], in[1]);
           ++y) {
        std::copy_n(&image[(y * in[2] + first) * channels], width * channels,
                    &glimpse[((y - top) * out[2] + first - left) * channels]);
      }
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("CropAndResize", kRealTypes, BindCrop);
  kernels.Add("CropAndResizeGradImage", kFloatTypes, BindCropGradImage);
  kernels.Add("CropAndResizeGradBoxes", kRealTypes, BindCropGradBoxes);
  kernels.Add("ExtractGlimpse", kAllTypes, BindGlimpse);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
