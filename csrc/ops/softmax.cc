// Softmax, and the cross entropies that are fused with it.
#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "graph/op_registry.h"
#include "ops/terms.h"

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

Term SumOfRows(const Term& x) {
  const Builder& b = x.builder();
  return {b, b.Op("Sum", {x, b.Int(-1)}, {{"keep_dims", true}})};
}

Term ExpandDims(const Term& x, int axis) {
  const Builder& b = x.builder();
  return {b, b.Op("ExpandDims", {x, b.Int(axis)})};
}

void SoftmaxGradient(GradientContext& c) {
  const Term softmax = OutputTerm(c);
  c.set(0, (GradTerm(c) - SumOfRows(GradTerm(c) * softmax)) * softmax);
}

void LogSoftmaxGradient(GradientContext& c) {
  c.set(0, GradTerm(c) - SumOfRows(GradTerm(c)) * Call("Exp", {OutputTerm(c)}));
}

bool IsKnownToBeZero(const GradientValue& gradient) {
  if (!gradient || gradient.values.node->type() == "ZerosLike") return true;
  const Tensor value = gradient.values.node->graph().StaticValue(gradient.values);
  return value.present() &&
         std::ranges::all_of(std::span(value.data<std::byte>(), value.bytes()),
                             [](std::byte byte) { return byte == std::byte{0}; });
}

// The second output is the loss's gradient, so a gradient reaches it only in a second derivative.
void CrossEntropyGradient(GradientContext& c) {
  const Term logits = InputTerm(c, 0);
  const Term dloss = GradTerm(c, 0);
  Term dlogits = ExpandDims(dloss, -1) * OutputTerm(c, 1);
  if (!IsKnownToBeZero(c.raw_grad(1))) {
    const Term dbackprop = GradTerm(c, 1);
    const Term softmax = Call("Softmax", {logits});
    const Term dots = Call("BatchMatMulV2", {ExpandDims(dbackprop, 1), ExpandDims(softmax, 2)});
    dlogits = dlogits +
              (dbackprop - Call("Squeeze", {dots}, {{"squeeze_dims", std::vector<int64_t>{1}}})) *
                  softmax;
  }
  c.set(0, dlogits);
  c.set(1, ExpandDims(dloss, -1) * -Call("LogSoftmax", {logits}));
}

void SparseCrossEntropyGradient(GradientContext& c) {
  const Term backprop =
      Call("PreventGradient", {OutputTerm(c, 1)},
           {{"message", "sparse_softmax_cross_entropy_with_logits has no second derivative"}});
  c.set(0, ExpandDims(GradTerm(c), -1) * backprop);
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Softmax")
      .Input("logits: T")
      .Output("softmax: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(SoftmaxShape)
      .Gradient(SoftmaxGradient);
  ops.Add("LogSoftmax")
      .Input("logits: T")
      .Output("logsoftmax: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(SoftmaxShape)
      .Gradient(LogSoftmaxGradient);
  ops.Add("SoftmaxCrossEntropyWithLogits")
      .Input("features: T")
      .Input("labels: T")
      .Output("loss: T")
      .Output("backprop: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(CrossEntropyShape)
      .Gradient(CrossEntropyGradient);
  ops.Add("SparseSoftmaxCrossEntropyWithLogits")
      .Input("features: T")
      .Input("labels: Tlabels")
      .Output("loss: T")
      .Output("backprop: T")
      .TypeAttr("T", kFloatTypes)
      .TypeAttr("Tlabels", kIndexTypes, DType::kInt64)
      .Infer(SparseCrossEntropyShape)
      .Gradient(SparseCrossEntropyGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
