// Accumulators, which combine the gradients of several workers and drop those that are stale.
#include <string>

#include "ops/resources.h"

namespace headrace {
namespace {

constexpr std::string_view kDType = "dtype: {float, double}";

// The kernels check a gradient against the accumulator that the handle turns out to name.
void HandleAndStepShape(ShapeContext& c) {
  c.input(0).Merge(HandleShapeOf(c.input_dtype(0)));
  c.input(1).WithRank(0);
}

void SparseApplyShape(ShapeContext& c) {
  HandleAndStepShape(c);
  MergeDims(c.input(2).WithRank(1).dim(0), c.input(3).WithRankAtLeast(1).dim(0));
  if (c.attr("has_known_shape").AsBool()) c.input(4).WithRank(1);
}

void AddAccumulator(OpRegistry& ops, std::string_view name, bool is_resource) {
  AddResourceOp(ops, name)
      .Output(HandleArg("handle", is_resource))
      .Attr(kDType)
      .Attr("shape: shape")
      .Attr("reduction_type: {'MEAN', 'SUM'} = 'MEAN'")
      .Infer(NewHandleShape);
}

OpDef& AddUse(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return ops.Add(name)
      .Input(HandleArg("handle", name.starts_with("Resource")))
      .Is(Trait::kStateful)
      .Infer(shape)
      .NotDifferentiable();
}

OpDef& AddApply(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return AddUse(ops, name, shape).Input("local_step: int64").Attr(kDType);
}

OpDef& AddTake(OpRegistry& ops, std::string_view name) {
  return AddUse(ops, name, HandleAndStepShape)
      .Input("num_required: int32")
      .Attr(kDType)
      .Is(Trait::kBlocking);
}

void DefineOps(OpRegistry& ops) {
  for (const std::string prefix : {"", "Resource"}) {
    AddAccumulator(ops, prefix + "ConditionalAccumulator", !prefix.empty());
    AddApply(ops, prefix + "AccumulatorApplyGradient", HandleAndStepShape).Input("gradient: dtype");
    AddTake(ops, prefix + "AccumulatorTakeGradient").Output("average: dtype");
    AddUse(ops, prefix + "AccumulatorNumAccumulated", HandleAndScalarShapes)
        .Output("num_accumulated: int32");
    AddUse(ops, prefix + "AccumulatorSetGlobalStep", HandleAndScalarShapes)
        .Input("new_global_step: int64");
  }
  AddAccumulator(ops, "SparseConditionalAccumulator", false);
  AddApply(ops, "SparseAccumulatorApplyGradient", SparseApplyShape)
      .Input("gradient_indices: int64")
      .Input("gradient_values: dtype")
      .Input("gradient_shape: int64")
      .Attr("has_known_shape: bool");
  AddTake(ops, "SparseAccumulatorTakeGradient")
      .Output("indices: int64")
      .Output("values: dtype")
      .Output("shape: int64");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
