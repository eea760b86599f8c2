// Ops that rank the elements along a tensor's last axis.
#include "ops/array_support.h"

namespace headrace::array {
namespace {

void TopKShape(ShapeContext& c) {
  const Shape input = c.input(0).WithRankAtLeast(1);
  const int64_t k = c.num_inputs() == 1 ? c.attr("k").AsInt() : SizeInput(c, 1, "k");
  if (input.dim(-1) != kUnknownDim && k > input.dim(-1)) {
    throw InvalidArgument("Cannot take the top ", k, " of ", input.dim(-1), " elements");
  }
  for (int i = 0; i < 2; ++i) c.set_output(i, input.WithDim(-1, k));
}

// Scatters the gradient into the flattened input.
void TopKGradient(GradientContext& c) {
  const auto wide = [&](Output x) { return CastTo(c, x, DType::kInt64); };
  const auto last_size = [&](Output shape) {
    return Gather(c, wide(shape), c.Op("Sub", {SizeOf(c, shape), c.Int(1)}));
  };
  const Output shape = ShapeOf(c, c.input(0));
  const Output k = last_size(ShapeOf(c, c.output(1)));
  const Output columns = c.Op("Reshape", {c.output(1), c.Op("Pack", {c.Int(-1, k.dtype()), k})});
  const Output width = last_size(shape);
  const Output end = c.Op("Mul", {wide(Element(c, ShapeOf(c, columns), 0)), width});
  const Output row_starts = ExpandDims(c, c.Op("Range", {wide(c.Int(0)), end, width}), -1);
  const Output positions = c.Op("AddV2", {columns, CastTo(c, row_starts, DType::kInt32)});
  const Output flat =
      c.Op("ScatterNd", {ExpandDims(c, Reshape(c, positions, {-1}), -1), Reshape(c, c.grad(), {-1}),
                         c.Op("Pack", {c.Op("Prod", {shape, c.Ints({0})})})});
  c.set(0, c.Op("Reshape", {flat, shape}));
  if (c.num_inputs() == 2) c.set(1, c.Int(0));
}

void NthElementShape(ShapeContext& c) {
  const Shape input = c.input(0).WithRankAtLeast(1);
  const int64_t n = SizeInput(c, 1, "n");
  if (input.dim(-1) != kUnknownDim && n >= input.dim(-1)) {
    throw InvalidArgument("There is no element ", n, " among ", input.dim(-1));
  }
  c.set_output(0, input.Slice(0, -1));
}

// Elements that tie share the gradient equally.
void NthElementGradient(GradientContext& c) {
  const Output gradient = ExpandDims(c, c.grad(), -1);
  const Output is_tied = c.Op("Equal", {ExpandDims(c, c.output(), -1), c.input(0)});
  const Output ties = CastTo(c, is_tied, gradient.dtype());
  const Output count = ExpandDims(c, c.Op("Sum", {ties, c.Int(-1)}), -1);
  c.set(0, c.Op("Mul", {c.Op("RealDiv", {ties, count}), gradient}));
}

void BoundShape(ShapeContext& c) {
  const Shape values = c.input(1).WithRank(2);
  c.set_output(0, {MergeDims(c.input(0).WithRank(2).dim(0), values.dim(0)), values.dim(1)});
}

void InTopKShape(ShapeContext& c) {
  if (c.num_inputs() == 3) c.input(2).WithRank(0);
  c.set_output(0, c.input(1).Merge({c.input(0).WithRank(2).dim(0)}));
}

OpDef& AddTopK(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: T")
      .Output("values: T")
      .Output("indices: int32")
      .Attr("sorted: bool = true")
      .TypeAttr("T", kRealTypes)
      .Infer(TopKShape)
      .Gradient(TopKGradient);
}

OpDef& AddInTopK(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("predictions: float")
      .Input("targets: T")
      .Output("precision: bool")
      .Attr("T: {int32, int64} = int32")
      .Infer(InTopKShape);
}

void DefineOps(OpRegistry& ops) {
  AddTopK(ops, "TopK").Attr("k: int >= 0");
  AddTopK(ops, "TopKV2").Input("k: int32", InputUse::kHost);
  AddInTopK(ops, "InTopK").Attr("k: int");
  AddInTopK(ops, "InTopKV2").Input("k: T");
  ops.Add("NthElement")
      .Input("input: T")
      .Input("n: int32", InputUse::kHost)
      .Output("values: T")
      .Attr("reverse: bool = false")
      .TypeAttr("T", kRealTypes)
      .Infer(NthElementShape)
      .Gradient(NthElementGradient);
  for (const char* name : {"LowerBound", "UpperBound"}) {
    ops.Add(name)
        .Input("sorted_inputs: T")
        .Input("values: T")
        .Output("output: out_type")
        .Attr("T: type")
        .Attr("out_type: {int32, int64} = int32")
        .Infer(BoundShape);
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
