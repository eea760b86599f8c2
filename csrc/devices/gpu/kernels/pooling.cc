// Maxima and averages over windows. A gradient has a thread for each input, which looks through the
// windows that cover it, so that no two write to one place.
#include "devices/common/windows.h"
#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

// The images as [outer, the axes that windows move along..., inner].
class Pooling {
 public:
  Pooling(const BindContext& b, const Shape& images) : text_(b, b.output(0).dtype) {
    const SlidingWindow window = PoolingWindow(b, images);
    rank_ = window.rank - 2;
    text_.Size("inner", window.channels_first ? 1 : window.channels);
    for (int i = 1; i <= rank_; ++i) {
      const WindowAxis& axis = window.axes[2 - rank_ + i];
      text_.Size(StrCat("x_size", i), axis.input).Size(StrCat("y_size", i), axis.output);
      text_.Size(StrCat("taps", i), axis.taps).Size(StrCat("stride", i), axis.stride);
      text_.Size(StrCat("before", i), axis.before);
    }
  }

  KernelText& text() { return text_; }

  // Finds the position `prefix`0, `prefix`1... of element `i` of x or y, and its `channel`.
  std::string Locate(char array, std::string_view prefix) const {
    std::vector<std::string> sizes(1);
    for (int i = 1; i <= rank_; ++i) sizes.push_back(StrCat(array, "_size", i));
    return StrCat("const Index channel = i % inner;\n", Unravel("i / inner", prefix, sizes));
  }

  // Clips the window of output o1, o2... to the image, where it has `size` elements.
  std::string Clip() const {
    std::string text = "Index size = 1;\n";
    for (int i = 1; i <= rank_; ++i) {
      const std::string start = StrCat('o', i, " * stride", i, " - before", i);
      text +=
          StrCat("const Index first", i, " = max(", start, ", (Index)0), end", i, " = min(", start,
                 " + taps", i, ", x_size", i, ");\nsize *= end", i, " - first", i, ";\n");
    }
    return text;
  }

  // Runs `body` with each offset `at` in the clipped window.
  std::string EachInput(std::string_view body) const {
    std::string loops;
    for (int i = 1; i <= rank_; ++i)
      loops += StrCat("for (Index q", i, " = first", i, "; q", i, " < end", i, "; ++q", i, ")\n");
    return StrCat(loops, "{\nconst Index at = ", Offset("q", "x_size"), ";\n", body, "\n}\n");
  }

  // Runs `body` with the offset `window` and the position o1, o2... of each output that covers the
  // input p1, p2...
  std::string EachWindow(std::string_view body) const {
    std::string loops = "const Index o0 = p0;\n";
    for (int i = 1; i <= rank_; ++i) {
      const std::string padded = StrCat("(p", i, " + before", i, ')');
      loops += StrCat("for (Index o", i, " = ", padded, " < taps", i, " ? 0 : (", padded, " - taps",
                      i, ") / stride", i, " + 1; o", i, " < y_size", i, " && o", i, " * stride", i,
                      " <= ", padded, "; ++o", i, ")\n");
    }
    return StrCat(loops, "{\nconst Index window = ", Offset("o", "y_size"), ";\n", Clip(), body,
                  "\n}\n");
  }

 private:
  std::string Offset(const char* prefix, const char* size) const {
    std::string offset = "o0";
    for (int i = 1; i <= rank_; ++i)
      offset = StrCat('(', offset, " * ", size, i, " + ", prefix, i, ')');
    return offset + " * inner + channel";
  }

  KernelText text_;
  int rank_;
};

template <bool kMax>
Kernel BindPool(BindContext& b) {
  Pooling pooling(b, b.input_shape(0));
  return pooling.text().Input("x", 0).Output("y").ForEach(
      b.output_shape(0).num_elements(),
      StrCat(pooling.Locate('y', "o"), pooling.Clip(), "T result = ", kMax ? "-INF;\n" : "0;\n",
             pooling.EachInput(kMax ? "result = result < x[at] ? x[at] : result;"
                                    : "result += x[at];"),
             kMax ? "y[i] = result;" : "y[i] = result / size;"));
}

Kernel BindGradient(const BindContext& b, Pooling& pooling, std::string_view take_share) {
  return pooling.text().Output("dx").ForEach(
      b.output_shape(0).num_elements(), StrCat(pooling.Locate('x', "p"), "T sum = 0;\n",
                                               pooling.EachWindow(take_share), "dx[i] = sum;"));
}

Kernel BindAvgPoolGrad(BindContext& b) {
  Pooling pooling(b, b.output_shape(0));
  pooling.text().Input("dy", 1);
  return BindGradient(b, pooling, "sum += dy[window] / size;");
}

// The first maximum of a window gets its gradient. In three dimensions, TensorFlow gives the whole
// of it to every near tie.
Kernel BindMaxPoolGrad(BindContext& b) {
  if (b.input(0).dtype != b.input(2).dtype)
    throw Unimplemented("The gradient must have the dtype of the input");
  Pooling pooling(b, b.input_shape(0));
  pooling.text().Input("x", 0).Input("y", 1).Input("dy", 2);
  if (b.input_shape(0).rank() == 5)
    return BindGradient(b, pooling, "if (fabs(x[i] - y[window]) < (T)1e-5) sum += dy[window];");
  return BindGradient(b, pooling,
                      StrCat("if (x[i] != y[window]) continue;\nint is_first = 1;\n",
                             pooling.EachInput("if (at < i && x[at] == x[i]) is_first = 0;"),
                             "if (is_first) sum += dy[window];"));
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MaxPool", "MaxPoolV2", "MaxPool3D"})
    kernels.Add(op, kGpuFloatTypes, BindPool<true>);
  for (const char* op : {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"})
    kernels.Add(op, kGpuFloatTypes, BindMaxPoolGrad);
  for (const char* op : {"AvgPool", "AvgPool3D"}) kernels.Add(op, kGpuFloatTypes, BindPool<false>);
  for (const char* op : {"AvgPoolGrad", "AvgPool3DGrad"})
    kernels.Add(op, kGpuFloatTypes, BindAvgPoolGrad);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
