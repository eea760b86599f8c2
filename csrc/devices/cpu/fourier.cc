// The Fourier transforms, one axis at a time. Each line is transformed in float64.
#include <algorithm>
#include <complex>
#include <memory>
#include <type_traits>
#include <utility>

#include "devices/cpu/fft.h"
#include "devices/cpu/reduction_pass.h"
#include "devices/cpu/stages.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

using Complex = Fft::Complex;

// The transform of the lines of `view`. Each is cropped or padded to `length`, and the first `kept`
// elements of its result are written.
struct Lines {
  AxisView view;
  int64_t length;
  int64_t kept;
  bool inverse;
};

// The inverse is the forward transform between two conjugations. A real result comes from half a
// spectrum, which is mirrored first.
template <typename In, typename Out>
void TransformLine(const In* in, Out* out, const Lines& lines, const Fft& fft, Complex* buffer) {
  constexpr bool kIsReal = std::is_floating_point_v<Out>;
  const auto [view, length, kept, inverse] = lines;
  const int64_t given = std::min(view.length, kIsReal ? length / 2 + 1 : length);
  const double sign = inverse ? -1 : 1;
  for (int64_t i = 0; i < given; ++i) {
    buffer[i] = {std::real(in[i * view.inner]), sign * std::imag(in[i * view.inner])};
  }
  std::fill(buffer + given, buffer + length, Complex());
  if constexpr (kIsReal) {
    for (int64_t i = 1; 2 * i < length; ++i) buffer[length - i] = std::conj(buffer[i]);
  }
  const Complex* result = fft.Run(buffer);
  const double scale = inverse ? 1 / static_cast<double>(length) : 1;
  for (int64_t i = 0; i < kept; ++i) {
    if constexpr (kIsReal) {
      out[i * view.inner] = static_cast<Out>(result[i].real() * scale);
    } else {
      out[i * view.inner] = Out(result[i].real() * scale, result[i].imag() * (sign * scale));
    }
  }
}

template <typename In, typename Out>
Stage Transform(const Lines& lines) {
  return [lines, fft = std::make_shared<const Fft>(lines.length)](void* out, const void* in,
                                                                  ThreadPool& pool) {
    const AxisView& view = lines.view;
    pool.ParallelRanges(view.outer * view.inner, fft->nanos(), [&](int64_t begin, int64_t end) {
      const Tensor buffer(DType::kComplex128, {fft->buffer_size()});
      for (int64_t line = begin; line < end; ++line) {
        const int64_t column = line % view.inner;
        TransformLine(static_cast<const In*>(in) + (line - column) * view.length + column,
                      static_cast<Out*>(out) + (line - column) * lines.kept + column, lines, *fft,
                      buffer.data<Complex>());
      }
    });
  };
}

Stage Transform(DType from, DType to, const Lines& lines) {
  using Complex64 = std::complex<float>;
  if (from == DType::kFloat32) return Transform<float, Complex64>(lines);
  if (to == DType::kFloat32) return Transform<Complex64, float>(lines);
  if (to == DType::kComplex64) return Transform<Complex64, Complex64>(lines);
  return Transform<Complex, Complex>(lines);
}

// Real numbers meet the last axis alone, so it goes first, or last in an inverse.
Kernel BindTransform(BindContext& b, int axes, bool inverse) {
  const TensorType& result = b.output(0);
  const int rank = result.shape.rank();
  const Dims lengths =
      b.num_inputs() > 1 ? b.input_value(1).ToInts() : result.shape.Slice(-axes).dims();
  Shape shape = b.input_shape(0);
  DType dtype = BaseType(b.input(0).dtype);
  Stages stages(dtype, shape.num_elements());
  for (int step = 0; step < axes; ++step) {
    const int position = inverse ? step : axes - 1 - step;
    const int axis = rank - axes + position;
    const DType next = axis == rank - 1 ? result.dtype : dtype;
    const Lines lines = {AxisView::Of(shape.dims(), axis), lengths[position],
                         result.shape.dim(axis), inverse};
    shape = shape.WithDim(axis, lines.kept);
    stages.Add(Transform(dtype, next, lines), next, shape.num_elements());
    dtype = next;
  }
  return std::move(stages).Bind(b);
}

template <int kAxes>
void AddTransforms(KernelRegistry& kernels, std::string_view suffix) {
  for (const char* stem : {"FFT", "RFFT"}) {
    kernels.Add(StrCat(stem, suffix), kComplexTypes,
                [](BindContext& b) { return BindTransform(b, kAxes, /*inverse=*/false); });
    kernels.Add(StrCat("I", stem, suffix), kComplexTypes,
                [](BindContext& b) { return BindTransform(b, kAxes, /*inverse=*/true); });
  }
}

void AddKernels(KernelRegistry& kernels) {
  AddTransforms<1>(kernels, "");
  AddTransforms<2>(kernels, "2D");
  AddTransforms<3>(kernels, "3D");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
