// Batch normalization and local response normalization.
#include <algorithm>

#include "devices/gpu/kernels/teams.h"
#include "devices/kernel_registry.h"
#include "ops/sliding_window.h"

namespace headrace::gpu {
namespace {

// The images of input 0, by channel.
class Channels {
 public:
  explicit Channels(BindContext& b)
      : b_(b), images_(b.input(0)), axis_(HasChannelsFirst(b.node()) ? 1 : 3) {
    if (b.input(2).dtype != images_.dtype)
      throw Unimplemented("U must be float64 if T is, and otherwise float32");
  }

  KernelText Text() const { return {b_, images_.dtype}; }
  int64_t count() const { return images_.shape.dim(axis_); }
  int64_t size() const { return images_.shape.WithDim(axis_, 1).num_elements(); }

  // In `element`, `team` is the channel.
  Kernel Sum(const KernelText& text, std::string element, Place result, int64_t divisor = 1) const {
    Dims is_reduced(4, 1);
    is_reduced[axis_] = 0;
    return Reduction{Reduction::Rule::kSum, images_.shape, is_reduced, std::move(element), divisor}
        .Bind(b_, text, result);
  }

  // One launch, which runs `for_channel` with each channel `i`, and `for_element` with each element
  // `i` and its channel `c`.
  Kernel Finish(KernelText& text, std::string_view for_channel,
                std::string_view for_element) const {
    const int64_t elements = images_.shape.num_elements();
    text.Size("channels", count()).Size("elements", elements);
    text.Size("inner", images_.shape.Slice(axis_ + 1).num_elements());
    text.Number("epsilon", images_.dtype, b_.attr("epsilon").AsFloat());
    text.Number("size", images_.dtype, static_cast<double>(size()));
    return text.ForEach(
        std::max(elements, count()),
        StrCat("if (i < channels) {\n", for_channel,
               "\n}\nif (i >= elements) return;\nconst Index c = i / inner % channels;\n",
               for_element));
  }

 private:
  BindContext& b_;
  TensorType images_;
  int axis_;
};

Kernel Clearing(const BindContext& b, int output) {
  return [output, memory = b.memory(), bytes = b.output(output).bytes()](KernelContext& k) {
    memory->Clear(k.output(output), bytes);
  };
}

// Outputs 3 and 4 keep the statistics for the gradient. Output 2 is the unbiased variance.
Kernel BindBatchNorm(BindContext& b) {
  const Channels channels(b);
  const bool is_training = b.attr("is_training").AsBool();
  const Place mean = is_training ? Place::Output(b, 3) : Place::Input(b, 3);
  const Place variance = is_training ? Place::Output(b, 4) : Place::Input(b, 4);
  KernelText text = channels.Text().Input("x", 0);
  std::vector<Kernel> launches;
  if (is_training) launches.push_back(channels.Sum(text, "x[at]", mean, channels.size()));
  text.Reads("mean", mean);
  // A second pass, since the squares of values far from zero would swamp their variance.
  if (is_training)
    launches.push_back(channels.Sum(text, "(x[at] - mean[team]) * (x[at] - mean[team])", variance,
                                    channels.size()));
  text.Reads("variance", variance).Input("scale", 1).Input("offset", 2);
  text.Output("y", 0).Output("batch_mean", 1).Output("batch_variance", 2);
  if (!is_training) text.Output("kept_mean", 3).Output("kept_variance", 4);
  launches.push_back(channels.Finish(
      text,
      is_training ? "batch_mean[i] = mean[i]; batch_variance[i] = variance[i] * (size / fmax(size "
                    "- 1, (T)1));"
                  : "batch_mean[i] = kept_mean[i] = mean[i]; batch_variance[i] = kept_variance[i] "
                    "= variance[i];",
      "y[i] = (x[i] - mean[c]) * (scale[c] / sqrt(variance[c] + epsilon)) + offset[c];"));
  if (b.num_outputs() > 5) launches.push_back(Clearing(b, 5));
  return InTurn(std::move(launches));
}

Kernel BindBatchNormGrad(BindContext& b) {
  const Channels channels(b);
  const Place sums = Place::Output(b, 2);
  const Place products = Place::Scratch(b, sums.dtype, channels.count());
  KernelText text = channels.Text().Input("dy", 0).Input("x", 1).Input("mean", 3);
  std::vector<Kernel> launches = {channels.Sum(channels.Text().Input("x", 0), "x[at]", sums),
                                  channels.Sum(text, "dy[at] * (x[at] - mean[team])", products)};
  text.Input("scale", 2).Input("variance", 4).Reads("sums", sums).Reads("products", products);
  text.Output("dx", 0).Output("dscale", 1);
  launches.push_back(channels.Finish(
      text, "dscale[i] = size > 0 ? products[i] / sqrt(variance[i] + epsilon) : 0;",
      StrCat(
          "const T inverse = 1 / sqrt(variance[c] + epsilon);\ndx[i] = scale[c] * inverse * ",
          b.attr("is_training").AsBool()
              ? "(dy[i] - (sums[c] + (x[i] - mean[c]) * inverse * inverse * products[c]) / size);"
              : "dy[i];")));
  for (const int unused : {3, 4}) launches.push_back(Clearing(b, unused));
  return InTurn(std::move(launches));
}

// BASE(c) is what the element in channel `c` of this pixel is divided by a power of.
KernelText ResponseText(const BindContext& b, int input) {
  const int64_t radius = b.attr("depth_radius").AsInt();
  if (radius < 0) throw InvalidArgument("depth_radius must not be negative, but is ", radius);
  const auto& [dtype, shape] = b.input(input);
  KernelText text(b, dtype);
  text.Input("x", input)
      .Size("channels", shape.dim(3))
      .Size("radius", std::min(radius, shape.dim(3)));
  for (const char* name : {"bias", "alpha", "beta"})
    text.Number(name, dtype, b.attr(name).AsFloat());
  return text.Define(R"(
#define NEIGHBOURS(j, c) \
  for (Index j = max(c - radius, (Index)0); j <= min(c + radius, channels - 1); ++j)
#define BASE(c) (squares(x + pixel, c, radius, channels) * alpha + bias)
FUNCTION T squares(GLOBAL const T* x, Index c, Index radius, Index channels) {
  T sum = 0;
  NEIGHBOURS(j, c) sum += x[j] * x[j];
  return sum;
})");
}

Kernel BindLrn(BindContext& b) {
  return ResponseText(b, 0).Output("y").ForEach(b.output_shape(0).num_elements(), R"(
const Index c = i % channels, pixel = i - c;
y[i] = x[i] * pow(BASE(c), -beta);)");
}

Kernel BindLrnGrad(BindContext& b) {
  return ResponseText(b, 1).Input("dy", 0).Input("y", 2).Output("dx").ForEach(
      b.output_shape(0).num_elements(), R"(
const Index c = i % channels, pixel = i - c;
T pull = 0;
NEIGHBOURS(j, c) pull += dy[pixel + j] * y[pixel + j] / BASE(j);
dx[i] = dy[i] * pow(BASE(c), -beta) - 2 * alpha * beta * x[i] * pull;)");
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* version : {"", "V2", "V3"}) {
    kernels.Add(StrCat("FusedBatchNorm", version), kGpuFloatTypes, BindBatchNorm);
    kernels.Add(StrCat("FusedBatchNormGrad", version), kGpuFloatTypes, BindBatchNormGrad);
  }
  kernels.Add("LRN", {DType::kFloat32}, BindLrn);
  kernels.Add("LRNGrad", {DType::kFloat32}, BindLrnGrad);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
