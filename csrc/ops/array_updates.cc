// Ops that yield a tensor with some of its parts changed. The tensor itself never changes.
#include "graph/expansion.h"
#include "ops/array_support.h"

namespace headrace::array {
namespace {

void TensorScatterShape(ShapeContext& c) {
  CheckUpdates(c.input(0), c.input(1), c.input(2));
  c.set_output(0, c.input(0));
}

Output GradientAtIndices(const GradientContext& c) {
  return c.Op("GatherNd", {c.grad(), c.input(1)});
}

void UpdateGradient(GradientContext& c) {
  c.set(2, GradientAtIndices(c));
  c.set(0, c.Op("TensorScatterUpdate",
                {c.Op("Identity", {c.grad()}), c.input(1), ZerosLike(c, c.input(2))}));
}

void AddGradient(GradientContext& c) {
  c.set(2, GradientAtIndices(c));
  c.set(0, c.Op("Identity", {c.grad()}));
}

void SubGradient(GradientContext& c) {
  c.set(2, c.Op("Neg", {GradientAtIndices(c)}));
  c.set(0, c.Op("Identity", {c.grad()}));
}

void NonAliasingAddGradient(GradientContext& c) {
  c.set(2, GradientAtIndices(c));
  c.set(0, c.raw_grad());
}

void InplaceShape(ShapeContext& c) {
  c.input(2).Merge(c.input(1).WithRank(1).Concat(c.input(0).WithRankAtLeast(1).Slice(1)));
  c.set_output(0, c.input(0));
}

// The numbers of the rows wrap around.
void ExpandInplace(ExpansionContext& c, std::string_view scatter) {
  const Output rows = c.Op("FloorMod", {c.input(1), c.Int(c.input(0).shape().dim(0))});
  c.set(0, c.Op(scatter, {c.input(0), ExpandDims(c, rows, 1), c.input(2)}));
}

void ParallelConcatShape(ShapeContext& c) {
  const Shape whole = c.attr("shape").AsShape().WithRankAtLeast(1).Merge(
      Shape{c.num_inputs()}.Concat(c.input(0).Slice(1)));
  for (int i = 0; i < c.num_inputs(); ++i) c.input(i).Merge(whole.WithDim(0, 1));
  c.set_output(0, whole);
}

void ExpandParallelConcat(ExpansionContext& c) {
  std::vector<Output> parts(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) parts[i] = c.input(i);
  c.set(0, Concat(c, std::move(parts)));
}

OpDef& AddScatter(OpRegistry& ops, std::string_view name, std::string_view first = "tensor: T") {
  return ops.Add(name)
      .Input(first)
      .Input("indices: Tindices")
      .Input("updates: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tindices: {int32, int64}")
      .Infer(TensorScatterShape);
}

OpDef& AddInplace(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("x: T")
      .Input("i: int32")
      .Input("v: T")
      .Output("y: T")
      .Attr("T: type")
      .Infer(InplaceShape);
}

void DefineOps(OpRegistry& ops) {
  AddScatter(ops, "TensorScatterUpdate").Gradient(UpdateGradient);
  AddScatter(ops, "TensorScatterAdd").Gradient(AddGradient);
  AddScatter(ops, "TensorScatterSub").Gradient(SubGradient);
  AddScatter(ops, "ScatterNdNonAliasingAdd", "input: T").Gradient(NonAliasingAddGradient);
  AddInplace(ops, "InplaceUpdate").Expand([](ExpansionContext& c) {
    ExpandInplace(c, "TensorScatterUpdate");
  });
  AddInplace(ops, "InplaceAdd").Expand([](ExpansionContext& c) {
    ExpandInplace(c, "TensorScatterAdd");
  });
  AddInplace(ops, "InplaceSub").Expand([](ExpansionContext& c) {
    ExpandInplace(c, "TensorScatterSub");
  });
  ops.Add("ParallelConcat")
      .Input("values: N * T")
      .Output("output: T")
      .Attr("N: int >= 1")
      .Attr("T: type")
      .Attr("shape: shape")
      .Infer(ParallelConcatShape)
      .Expand(ExpandParallelConcat);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
