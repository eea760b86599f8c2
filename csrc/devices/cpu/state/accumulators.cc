// Kernels of the accumulator ops.
#include <array>
#include <memory>
#include <string>

#include "devices/cpu/sparse/coordinates.h"
#include "devices/cpu/state/accumulator.h"
#include "devices/cpu/state/shared_handles.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

bool IsSparse(const BindContext& b) { return b.node().op->name().starts_with("Sparse"); }

Kernel BindAccumulator(BindContext& b) {
  const Shape& shape = b.attr("shape").AsShape();
  const Accumulator::Settings settings = {
      {b.attr("dtype").AsType(), shape.WithRankAtLeast(IsSparse(b) ? 1 : 0)},
      IsSparse(b),
      b.attr("reduction_type").AsString() == "MEAN"};
  const auto accumulator = b.device().resources().FindOrCreate<Accumulator>(
      b.node(), [&]() -> Handle { return std::make_shared<Accumulator>(settings); });
  if (accumulator->settings() != settings) {
    throw InvalidArgument("The shared name belongs to another kind of accumulator");
  }
  return OutputHandle(b, accumulator);
}

HandleInput<Accumulator> AccumulatorInput(const BindContext& b) { return {b, "accumulator"}; }

// Also checks that the accumulator is of the op's kind.
auto MatchingInput(const BindContext& b) {
  return [input = AccumulatorInput(b), dtype = b.attr("dtype").AsType(),
          is_sparse = IsSparse(b)](const KernelContext& k) {
    auto accumulator = input(k);
    const Accumulator::Settings& settings = accumulator->settings();
    if (settings.type.dtype != dtype || settings.is_sparse != is_sparse) {
      throw InvalidArgument("The accumulator holds ", settings.is_sparse ? "sparse " : "dense ",
                            settings.type);
    }
    return accumulator;
  };
}

Kernel BindApply(BindContext& b) {
  const TensorType one_row = {b.input(2).dtype, Shape{1}.Concat(b.input_shape(2))};
  return [accumulator_of = MatchingInput(b), one_row](KernelContext& k) {
    accumulator_of(k)->Apply(*k.input<int64_t>(1), std::array<int64_t, 1>{0},
                             Tensor::Borrow(one_row, k.input(2)));
  };
}

Kernel BindSparseApply(BindContext& b) {
  return [accumulator_of = MatchingInput(b), rows = b.input(3), dense_shape = b.input(4),
          has_shape = b.attr("has_known_shape").AsBool()](KernelContext& k) {
    const auto accumulator = accumulator_of(k);
    Shape shape = accumulator->settings().type.shape.WithRank(rows.shape.rank());
    if (has_shape) shape = shape.Merge(Shape(Tensor::Borrow(dense_shape, k.input(4)).ToInts()));
    const std::span indices(k.input<int64_t>(2), rows.shape.dim(0));
    for (const int64_t index : indices) {
      if (index < 0 || (shape.dim(0) != kUnknownDim && index >= shape.dim(0))) {
        throw InvalidArgument("The index ", index, " is outside the shape ", shape);
      }
    }
    accumulator->Apply(*k.input<int64_t>(1), indices, Tensor::Borrow(rows, k.input(3)));
  };
}

void Deliver(KernelContext& k, const Accumulator::Settings& settings,
             const Accumulator::Result& result) {
  const Shape& shape = result.rows.shape();
  if (!settings.is_sparse) {
    k.SetOutput(0, result.rows.Reshaped(shape.Slice(1)));
    return;
  }
  k.SetOutput(0, Int64Vector(result.indices));
  k.SetOutput(1, result.rows);
  k.SetOutput(2, Int64Vector(shape.WithDim(0, settings.type.shape.dim(0)).dims()));
}

Kernel BindTake(BindContext& b) {
  return [accumulator_of = MatchingInput(b)](KernelContext& k) {
    const int32_t required = *k.input<int32_t>(1);
    if (required <= 0) throw InvalidArgument("num_required must be positive, but is ", required);
    k.Await([accumulator = accumulator_of(k), required](KernelContext& resumed) {
      const std::optional<Accumulator::Result> result = accumulator->Take(required, resumed);
      if (result) Deliver(resumed, accumulator->settings(), *result);
      return result.has_value();
    });
  };
}

Kernel BindCount(BindContext& b) {
  return [accumulator_of = AccumulatorInput(b)](KernelContext& k) {
    *k.output<int32_t>(0) = accumulator_of(k)->count();
  };
}

Kernel BindSetStep(BindContext& b) {
  return [accumulator_of = AccumulatorInput(b)](KernelContext& k) {
    accumulator_of(k)->SetStep(*k.input<int64_t>(1));
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const std::string prefix : {"", "Resource"}) {
    kernels.Add(prefix + "ConditionalAccumulator", kAllTypes, BindAccumulator);
    kernels.Add(prefix + "AccumulatorApplyGradient", kAllTypes, BindApply);
    kernels.Add(prefix + "AccumulatorTakeGradient", kAllTypes, BindTake);
    kernels.Add(prefix + "AccumulatorNumAccumulated", kAllTypes, BindCount);
    kernels.Add(prefix + "AccumulatorSetGlobalStep", kAllTypes, BindSetStep);
  }
  kernels.Add("SparseConditionalAccumulator", kAllTypes, BindAccumulator);
  kernels.Add("SparseAccumulatorApplyGradient", kAllTypes, BindSparseApply);
  kernels.Add("SparseAccumulatorTakeGradient", kAllTypes, BindTake);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
