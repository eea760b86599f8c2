// Softmax, and the cross entropies that are fused with it.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void SoftmaxShape(ShapeContext& c) { c.set_output(0, c.input(0).WithRankAtLeast(1)); }

void SetLossShapes(ShapeContext& c, const Shape& logits) {
  c.set_output(0, {logits.dim(0)});
  c.set_output(1, logits);
}

// The logits and the labels broadcast to one matrix.
void CrossEntropyShape(ShapeContext& c) {
  const auto operand = [&](int i) {
    return c.input(i).has_rank() ? c.input(i) : Shape::UnknownOfRank(2);
  };
  SetLossShapes(c, operand(0).Broadcast(operand(1)).WithRank(2));
}

void SparseCrossEntropyShape(ShapeContext& c) {
  const Shape logits = c.input(0).WithRank(2);
  SetLossShapes(c, logits.WithDim(0, MergeDims(logits.dim(0), c.input(1).WithRank(1).dim(0))));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Softmax")
      .Input("logits: T")
      .Output("softmax: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(SoftmaxShape);
  ops.Add("LogSoftmax")
      .Input("logits: T")
      .Output("logsoftmax: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(SoftmaxShape);
  ops.Add("SoftmaxCrossEntropyWithLogits")
      .Input("features: T")
      .Input("labels: T")
      .Output("loss: T")
      .Output("backprop: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(CrossEntropyShape);
  ops.Add("SparseSoftmaxCrossEntropyWithLogits")
      .Input("features: T")
      .Input("labels: Tlabels")
      .Output("loss: T")
      .Output("backprop: T")
      .TypeAttr("T", kFloatTypes)
      .TypeAttr("Tlabels", kIndexTypes, DType::kInt64)
      .Infer(SparseCrossEntropyShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
