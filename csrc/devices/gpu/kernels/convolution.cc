// Convolutions of every rank and layout, plain, grouped and depthwise, and their gradients. Each
// pass is an implicit product, with one for each group of channels.
#include "devices/common/windows.h"
#include "devices/gpu/kernels/implicit_product.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

enum class Pass : uint8_t { kForward, kToInput, kToFilter };

// Writes the statements that find elements of the images `x`, the filter `w` and the result `y`.
class Geometry {
 public:
  Geometry(const Convolution& conv, KernelText& text) : rank_(conv.window.rank - 2) {
    const SlidingWindow& window = conv.window;
    for (int i = 0; i < rank_; ++i) {
      const WindowAxis& axis = window.axes[3 - rank_ + i];
      const auto size = [&](const char* name, int64_t value) {
        text.Size(StrCat(name, i + 1), value);
      };
      size("x_size", axis.input);
      size("y_size", axis.output);
      size("taps", axis.taps);
      // The usual stride spares the input's gradient a division for each element that it loads.
      if (axis.stride == 1) {
        text.Define(StrCat("#define stride", i + 1, " 1"));
      } else {
        size("stride", axis.stride);
      }
      size("dilation", axis.dilation);
      size("before", axis.before);
      x_pixels_ *= axis.input;
      y_pixels_ *= axis.output;
      taps_ *= axis.taps;
    }
    text.Size("inputs", conv.inputs).Size("outputs", conv.outputs).Size("groups", conv.groups);
    const auto lay_out = [&](const std::string& name, int64_t pixels, int64_t channels) {
      text.Size(name + "_pixels", pixels).Size(name + "_image", pixels * channels);
      text.Size(name + "_pixel", window.channels_first ? 1 : channels);
      text.Size(name + "_channel", window.channels_first ? pixels : 1);
    };
    lay_out("x", x_pixels_, window.channels);
    lay_out("y", y_pixels_, conv.groups * conv.outputs);
  }

  int64_t x_pixels() const { return x_pixels_; }
  int64_t y_pixels() const { return y_pixels_; }
  int64_t taps() const { return taps_; }

  // The offset in x or y of a channel of this group, at a pixel that is counted over all images.
  static std::string Offset(char array, std::string_view pixel, std::string_view channel) {
    const std::string name(1, array);
    return StrCat(pixel, " / ", name, "_pixels * ", name, "_image + ", pixel, " % ", name,
                  "_pixels * ", name, "_pixel + (batch * ",
                  array == 'x' ? "inputs + " : "outputs + ", channel, ") * ", name, "_channel");
  }

  // `tap_and_input` counts the inputs of each tap.
  static std::string FilterOffset(std::string_view tap_and_input, std::string_view output) {
    return StrCat("((", tap_and_input, ") * groups + batch) * outputs + ", output);
  }

  // The element of x that a tap and an input see from a pixel of y.
  std::string LoadX(std::string_view y_pixel, std::string_view tap_and_input) const {
    std::string text = Start(y_pixel, "y_size", StrCat(tap_and_input, " / inputs"));
    for (int i = 1; i <= rank_; ++i) {
      text += StrCat("const Index q", i, " = p", i, " * stride", i, " + t", i, " * dilation", i,
                     " - before", i, ";\n");
      text += Step(i, "x_size");
    }
    return StrCat(text, "value = inside ? x[p0 * x_image + pixel * x_pixel + (batch * inputs + ",
                  tap_and_input, " % inputs) * x_channel] : 0;");
  }

  // The element of y that sees a pixel of x through a tap, for one output.
  std::string LoadY(std::string_view x_pixel, std::string_view tap_and_output) const {
    std::string text = Start(x_pixel, "x_size", StrCat(tap_and_output, " / outputs"));
    for (int i = 1; i <= rank_; ++i) {
      text += StrCat("const Index s", i, " = p", i, " + before", i, " - t", i, " * dilation", i,
                     ";\n", "const Index q", i, " = s", i, " / stride", i, ";\n", "inside &= q", i,
                     " * stride", i, " == s", i, ";\n");
      text += Step(i, "y_size");
    }
    return StrCat(text, "value = inside ? y[p0 * y_image + pixel * y_pixel + (batch * outputs + ",
                  tap_and_output, " % outputs) * y_channel] : 0;");
  }

 private:
  // Finds the image p0 and the position p1, p2... of a pixel, and the position t1, t2... of a tap.
  std::string Start(std::string_view pixel, const char* size, std::string_view tap) const {
    std::vector<std::string> pixel_sizes(1);
    std::vector<std::string> tap_sizes(1);
    for (int i = 1; i <= rank_; ++i) {
      pixel_sizes.push_back(StrCat(size, i));
      tap_sizes.push_back(StrCat("taps", i));
    }
    return StrCat(Unravel(pixel, "p", pixel_sizes), Unravel(tap, "t", tap_sizes),
                  "int inside = 1; Index pixel = 0;\n");
  }

  // Takes the position q along an axis into `inside` and `pixel`.
  static std::string Step(int i, const char* size) {
    return StrCat("inside &= q", i, " >= 0 && q", i, " < ", size, i, ";\npixel = inside ? pixel * ",
                  size, i, " + q", i, " : 0;\n");
  }

  int rank_;
  int64_t x_pixels_ = 1;
  int64_t y_pixels_ = 1;
  int64_t taps_ = 1;
};

ImplicitProduct ProductFor(Pass pass, const Convolution& conv, KernelText& text) {
  const Geometry geometry(conv, text);
  const int64_t images = conv.window.batch;
  const bool channels_last = !conv.window.channels_first;
  ImplicitProduct product = {.count = conv.groups, .columns = conv.outputs};
  if (pass == Pass::kForward) {
    text.Input("x", 0).Input("w", 1);
    product.rows = images * geometry.y_pixels();
    product.depth = geometry.taps() * conv.inputs;
    product.load_a = geometry.LoadX("row", "k");
    product.load_b = StrCat("value = w[", Geometry::FilterOffset("k", "column"), "];");
    product.a_runs_in_depth = channels_last;
    product.target = Geometry::Offset('y', "row", "column");
  } else if (pass == Pass::kToInput) {
    text.Input("w", 1).Input("y", 2);
    product.rows = images * geometry.x_pixels();
    product.columns = conv.inputs;
    product.depth = geometry.taps() * conv.outputs;
    product.load_a = geometry.LoadY("row", "k");
    product.load_b = StrCat(
        "value = w[", Geometry::FilterOffset("k / outputs * inputs + column", "k % outputs"), "];");
    product.a_runs_in_depth = channels_last;
    product.b_runs_in_depth = true;
    product.target = Geometry::Offset('x', "row", "column");
  } else {
    text.Input("x", 0).Input("y", 2);
    product.rows = geometry.taps() * conv.inputs;
    product.depth = images * geometry.y_pixels();
    product.load_a = geometry.LoadX("k", "row");
    product.load_b = StrCat("value = y[", Geometry::Offset('y', "k", "column"), "];");
    product.a_runs_in_depth = product.b_runs_in_depth = !channels_last;
    product.target = Geometry::FilterOffset("row", "column");
  }
  return product;
}

template <Pass kPass>
Kernel BindConvolution(BindContext& b) {
  const Convolution conv =
      ResolvePass(b.node(), kPass == Pass::kToInput ? b.output_shape(0) : b.input_shape(0),
                  kPass == Pass::kToFilter ? b.output_shape(0) : b.input_shape(1),
                  kPass == Pass::kForward ? b.output_shape(0) : b.input_shape(2));
  KernelText text(b, b.output(0).dtype);
  const ImplicitProduct product = ProductFor(kPass, conv, text);
  return product.Bind(b, text);
}

void AddKernels(KernelRegistry& kernels) {
  for (const std::string op : {"Conv2D", "Conv3D", "DepthwiseConv2dNative"}) {
    kernels.Add(op, kGpuFloatTypes, BindConvolution<Pass::kForward>);
    kernels.Add(op + "BackpropInput", kGpuFloatTypes, BindConvolution<Pass::kToInput>);
    kernels.Add(op + "BackpropFilter", kGpuFloatTypes, BindConvolution<Pass::kToFilter>);
  }
  kernels.Add("Conv3DBackpropInputV2", kGpuFloatTypes, BindConvolution<Pass::kToInput>);
  kernels.Add("Conv3DBackpropFilterV2", kGpuFloatTypes, BindConvolution<Pass::kToFilter>);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
