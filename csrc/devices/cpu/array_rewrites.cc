// Kernels that make strided copies, and also compute or assign.
#include <complex>
#include <ranges>

#include "devices/common/array_copies.h"
#include "devices/cpu/elementwise.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace {
namespace {

Dims HostInts(const BindContext& b, int input) { return b.input_value(input).ToInts(); }

template <typename T>
Kernel BindConjugateTranspose(BindContext& b) {
  return
      [transpose = BindTranspose(b), count = b.output_shape(0).num_elements()](KernelContext& k) {
        transpose(k);
        auto* result = k.output<std::complex<T>>(0);
        for (int64_t i = 0; i < count; ++i) result[i] = std::conj(result[i]);
      };
}

// The variable's shape is known only when the kernel runs.
Kernel BindStridedSliceAssign(BindContext& b) {
  return [node = b.shared_node(), variable = b.variable(0), begin = HostInts(b, 1),
          end = HostInts(b, 2), strides = HostInts(b, 3), value = b.input(4)](KernelContext& k) {
    const Variable::Update update(*variable, value.dtype, true);
    const array::ResolvedSlice slice =
        array::ResolveSlice(*node, update.shape(), begin, end, strides);
    if (slice.shape != value.shape) {
      throw InvalidArgument("Cannot assign shape ", value.shape, " to a slice of shape ",
                            slice.shape);
    }
    // The value may be the variable itself, as in v[::-1].assign(v).
    const Tensor source = Tensor::CopyOf(value, k.input(4));
    const Window to = SliceWindow(update.shape(), slice);
    StridedCopy(value.dtype, Window::Of(to.sizes), to)(source.data(), update.data(), k.pool());
  };
}

// Undoes MirrorPad's copies in reverse, adding each margin to what it reflects.
Kernel BindMirrorPadGrad(BindContext& b) {
  return [layout = LayOutPadding(b, b.output_shape(0), b.input_shape(0)),
          type = b.input(0)](KernelContext& k) {
    const Tensor padded = Tensor::CopyOf(type, k.input(0));
    const auto read = [&](const Window& window, void* to) {
      StridedCopy(type.dtype, window, Window::Of(window.sizes))(padded.data(), to, k.pool());
    };
    for (const Margin& margin : std::views::reverse(layout.margins)) {
      const Tensor sum(type.dtype, Shape(margin.mirror.sizes));
      if (sum.num_elements() == 0) continue;
      const Tensor extra(sum.type());
      read(margin.mirror, sum.data());
      read(margin.padding, extra.data());
      BindInPlace("Add", type.dtype, sum.num_elements())(sum.data(), extra.data(), k.pool());
      StridedCopy(type.dtype, Window::Of(sum.shape()), margin.mirror)(sum.data(), padded.data(),
                                                                      k.pool());
    }
    read(layout.interior, k.output(0));
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("StridedSliceAssign", kAllTypes, BindStridedSliceAssign);
  kernels.Add("ResourceStridedSliceAssign", kAllTypes, BindStridedSliceAssign);
  kernels.Add("MirrorPadGrad", kRealTypes | kComplexTypes, BindMirrorPadGrad);
  kernels.Add("ConjugateTranspose", {DType::kComplex64}, BindConjugateTranspose<float>);
  kernels.Add("ConjugateTranspose", {DType::kComplex128}, BindConjugateTranspose<double>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
