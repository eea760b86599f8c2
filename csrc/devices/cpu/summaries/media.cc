// Summaries of the first few images or sounds of a batch.
#include "io/media.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "devices/cpu/converted.h"
#include "devices/cpu/summaries/summary.h"
#include "devices/kernel_registry.h"

namespace headrace::summary {
namespace {

// A Summary with a value for each of the first `limit` items. They are numbered if there might
// have been several.
std::string SummaryOfBatch(const std::string& tag, ValueField field, int64_t batch, int64_t limit,
                           FunctionRef<std::string(int64_t)> encode) {
  WireWriter summary;
  for (int64_t i = 0; i < std::min(batch, limit); ++i) {
    const std::string item_tag = limit > 1 ? tag + "/" + std::to_string(i) : tag;
    summary.Bytes(kValue, Tagged(item_tag).Bytes(field, encode(i)).Finish());
  }
  return summary.Finish();
}

bool IsFinite(std::span<const float> pixel) {
  return std::ranges::all_of(pixel, [](float value) { return std::isfinite(value); });
}

// Scales the largest magnitude to the edge of the range. Zero becomes black, or mid-grey if any
// value is negative.
std::vector<uint8_t> Normalized(std::span<const float> image, size_t channels,
                                const uint8_t* bad_color) {
  float min = 0;
  float max = 0;
  for (size_t i = 0; i < image.size(); i += channels) {
    const std::span pixel = image.subspan(i, channels);
    if (!IsFinite(pixel)) continue;
    min = std::min(min, std::ranges::min(pixel));
    max = std::max(max, std::ranges::max(pixel));
  }
  const float largest = std::max(-min, max);
  const float zero_level = min < 0 ? 128 : 0;
  const float scale = largest < 1e-6F ? 0 : (255 - zero_level) / largest;

  std::vector<uint8_t> bytes(image.size());
  for (size_t i = 0; i < image.size(); i += channels) {
    const bool is_finite = IsFinite(image.subspan(i, channels));
    for (size_t c = 0; c < channels; ++c) {
      bytes[i + c] =
          is_finite ? static_cast<uint8_t>(image[i + c] * scale + zero_level) : bad_color[c];
    }
  }
  return bytes;
}

// A Summary.Image, of a tensor of height by width by channels.
std::string EncodeImage(const Tensor& image, const Tensor& bad_color) {
  const int64_t width = image.shape().dim(1);
  const int64_t channels = image.shape().dim(2);
  std::string png;
  if (image.dtype() == DType::kUInt8) {
    png = EncodePng(std::span(image.data<uint8_t>(), image.num_elements()), width, channels);
  } else {
    const Tensor floats = Converted(image, DType::kFloat32);
    const std::span values(floats.data<float>(), floats.num_elements());
    png = EncodePng(Normalized(values, channels, bad_color.data<uint8_t>()), width, channels);
  }
  WireWriter message;
  return message.Int(1, image.shape().dim(0)).Int(2, width).Int(3, channels).Bytes(4, png).Finish();
}

Kernel BindImages(BindContext& b) {
  RequireScalar(b, 0, "tag");
  const Shape& shape = b.input_shape(1);
  const int64_t channels = shape.rank() == 4 ? shape.dim(3) : 0;
  if (channels != 1 && channels != 3 && channels != 4) {
    throw InvalidArgument("Tensor must be 4-D with last dim 1, 3, or 4, not ", shape);
  }
  const TensorType type = {b.input(1).dtype, shape.Slice(1)};
  if (type.shape.num_elements() == 0) throw InvalidArgument("The images are empty: ", shape);
  const Tensor& bad_color = b.attr("bad_color").AsTensor();
  if (bad_color.dtype() != DType::kUInt8 || bad_color.num_elements() < channels) {
    throw InvalidArgument("bad_color must have a uint8 for each channel, but is ",
                          bad_color.type());
  }
  return [type, bad_color, batch = shape.dim(0),
          limit = b.attr("max_images").AsInt()](KernelContext& k) {
    *k.output<std::string>(0) =
        SummaryOfBatch(*k.input<std::string>(0) + "/image", kImage, batch, limit, [&](int64_t i) {
          return EncodeImage(Tensor::Borrow(type, k.input<char>(1) + i * type.bytes()), bad_color);
        });
  };
}

// A Summary.Audio.
std::string EncodeAudio(std::span<const float> samples, int64_t channels, float rate) {
  const auto whole_rate = static_cast<uint32_t>(std::clamp(std::rint(rate), 1.0F, 1e9F));
  WireWriter message;
  message.Float(1, rate).Int(2, channels).Int(3, std::ssize(samples) / channels);
  return message.Bytes(4, EncodeWav(samples, channels, whole_rate)).Bytes(5, "audio/wav").Finish();
}

Kernel BindAudio(BindContext& b) {
  RequireScalar(b, 0, "tag");
  RequireScalar(b, 2, "sample_rate");
  const Shape& shape = b.input_shape(1);
  if (shape.rank() != 2 && shape.rank() != 3) {
    throw InvalidArgument("Tensor must be 3-D or 2-D, got: ", shape);
  }
  const int64_t size = shape.Slice(1).num_elements();
  if (size == 0) throw InvalidArgument("The sounds are empty: ", shape);
  return [size, batch = shape.dim(0), channels = size / shape.dim(1),
          limit = b.attr("max_outputs").AsInt()](KernelContext& k) {
    const float rate = *k.input<float>(2);
    if (!(rate > 0)) throw InvalidArgument("sample_rate must be > 0");
    *k.output<std::string>(0) =
        SummaryOfBatch(*k.input<std::string>(0) + "/audio", kAudio, batch, limit, [&](int64_t i) {
          return EncodeAudio(std::span(k.input<float>(1) + i * size, size), channels, rate);
        });
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ImageSummary", kAllTypes, BindImages);
  kernels.Add("AudioSummaryV2", kAllTypes, BindAudio);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::summary
