// Reductions over any axes: Sum and its kin, BiasAddGrad and L2Loss.
#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <utility>

#include "devices/common/reduced_axes.h"
#include "devices/cpu/loops.h"
#include "devices/cpu/reduction_pass.h"
#include "devices/cpu/stages.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindFill(Tensor element, int64_t count) {
  return [element = std::move(element), count](KernelContext& k) {
    const size_t bytes = element.bytes();
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(k.output<char>(0) + i * bytes, element.data(), bytes);
    }
  };
}

template <typename T, typename Divisor = T>
Stage Divide(int64_t count, int64_t divisor) {
  return [count, divisor = static_cast<Divisor>(divisor)](void* out, const void* in, ThreadPool&) {
    const T* sums = static_cast<const T*>(in);
    std::transform(sums, sums + count, static_cast<T*>(out), [=](T sum) { return sum / divisor; });
  };
}

Stage Divide(DType dtype, int64_t count, int64_t divisor) {
  switch (dtype) {
    case DType::kFloat32: return Divide<float>(count, divisor);
    case DType::kFloat64: return Divide<double>(count, divisor);
    case DType::kInt32: return Divide<int32_t, int64_t>(count, divisor);
    case DType::kInt64: return Divide<int64_t>(count, divisor);
    case DType::kUInt64: return Divide<uint64_t>(count, divisor);
    default: return Divide<std::complex<double>, double>(count, divisor);
  }
}

// Runs of kept axes and of reduced ones, each merged into one. At least one is reduced.
struct MergedAxes {
  MergedAxes(const Shape& shape, const Dims& axis_is_reduced) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape.dim(axis) == 1) continue;
      if (!extents.empty() && is_reduced.back() == axis_is_reduced[axis]) {
        extents.back() *= shape.dim(axis);
      } else {
        extents.push_back(shape.dim(axis));
        is_reduced.push_back(axis_is_reduced[axis]);
      }
    }
    if (std::count(is_reduced.begin(), is_reduced.end(), 1) == 0) {
      extents.push_back(1);
      is_reduced.push_back(1);
    }
  }

  // The axis to reduce next, since that leaves the least for later.
  int Longest() const {
    int longest = 0;
    for (int axis = 1; std::cmp_less(axis, extents.size()); ++axis) {
      if (extents[axis] * is_reduced[axis] > extents[longest] * is_reduced[longest]) longest = axis;
    }
    return longest;
  }

  Dims extents;
  Dims is_reduced;
};

// Reduces the marked axes of input 0, and divides the result.
Kernel BindAxes(BindContext& b, Reduction reduction, const Dims& is_reduced, int64_t divisor = 1) {
  const DType dtype = b.output(0).dtype;
  const int64_t results = b.output_shape(0).num_elements();
  if (b.input_shape(0).num_elements() == 0) {
    const bool is_undefined = divisor == 0 && !kIntegerTypes.contains(dtype);
    return BindFill(is_undefined
                        ? Tensor::Filled(dtype, {}, std::numeric_limits<double>::quiet_NaN())
                        : IdentityOf(reduction, dtype),
                    results);
  }

  const DType wide = WideType(dtype);
  Stages stages(dtype, b.input_shape(0).num_elements());
  stages.Convert(wide);
  MergedAxes merged(b.input_shape(0), is_reduced);
  int axis = merged.Longest();
  do {
    const AxisView view = AxisView::Of(merged.extents, axis);
    Pass pass = BindPass(reduction, wide, view);
    stages.Add(std::move(pass.run), wide, view.outer * pass.remaining * view.inner);
    merged.extents[axis] = pass.remaining;
    if (reduction == Reduction::kSumOfSquares) reduction = Reduction::kSum;
    axis = merged.Longest();
  } while (merged.extents[axis] > 1);
  if (divisor != 1) stages.Add(Divide(wide, results, divisor), wide, results);
  stages.Convert(dtype);
  return std::move(stages).Bind(b);
}

template <Reduction kReduction>
Kernel BindReduction(BindContext& b) {
  return BindAxes(b, kReduction, NamedAxes(b));
}

Kernel BindMean(BindContext& b) {
  return BindAxes(b, Reduction::kSum, NamedAxes(b),
                  b.input_shape(0).num_elements() / b.output_shape(0).num_elements());
}

Kernel BindBiasAddGrad(BindContext& b) { return BindAxes(b, Reduction::kSum, AllButChannels(b)); }

Kernel BindL2Loss(BindContext& b) {
  return BindAxes(b, Reduction::kSumOfSquares, Dims(b.input_shape(0).rank(), 1), /*divisor=*/2);
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kNumbers = kRealTypes | kComplexTypes;
  kernels.Add("Sum", kNumbers, BindReduction<Reduction::kSum>);
  kernels.Add("Mean", kNumbers, BindMean);
  kernels.Add("Prod", kNumbers, BindReduction<Reduction::kProd>);
  kernels.Add("Max", kRealTypes, BindReduction<Reduction::kMax>);
  kernels.Add("Min", kRealTypes, BindReduction<Reduction::kMin>);
  // These two have no attribute `T`, so the dtype of their axes selects the kernel.
  kernels.Add("Any", kIndexTypes, BindReduction<Reduction::kMax>);
  kernels.Add("All", kIndexTypes, BindReduction<Reduction::kMin>);
  kernels.Add("BiasAddGrad", kNumbers, BindBiasAddGrad);
  kernels.Add("L2Loss", kFloatTypes, BindL2Loss);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
