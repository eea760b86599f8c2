// Ops that find elements by their values.
#include "ops/array_support.h"

namespace headrace::array {
namespace {

void UniqueShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, {kUnknownDim});
  c.set_output(1, c.input(0).WithRank(1));
}

void ListDiffShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) {
    c.input(i).WithRank(1);
    c.set_output(i, {kUnknownDim});
  }
}

void TopKShape(ShapeContext& c) {
  const Shape input = c.input(0).WithRankAtLeast(1);
  const int64_t k = SizeInput(c, 1, "k");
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
  c.set(1, c.Int(0));
}

void DefineOps(OpRegistry& ops) {
  constexpr std::string_view kOutIndex = "out_idx: {int32, int64} = int32";
  ops.Add("Where")
      .Input("input: T")
      .Output("index: int64")
      .TypeAttr("T", kPlainTypes, DType::kBool)
      .Infer([](ShapeContext& c) { c.set_output(0, {kUnknownDim, c.input(0).rank()}); })
      .NotDifferentiable();
  ops.Add("Unique")
      .Input("x: T")
      .Output("y: T")
      .Output("idx: out_idx")
      .Attr("T: type")
      .Attr(kOutIndex)
      .Infer(UniqueShape);
  ops.Add("UniqueWithCounts")
      .Input("x: T")
      .Output("y: T")
      .Output("idx: out_idx")
      .Output("count: out_idx")
      .Attr("T: type")
      .Attr(kOutIndex)
      .Infer(UniqueShape);
  ops.Add("ListDiff")
      .Input("x: T")
      .Input("y: T")
      .Output("out: T")
      .Output("idx: out_idx")
      .Attr("T: type")
      .Attr(kOutIndex)
      .Infer(ListDiffShape);
  ops.Add("TopKV2")
      .Input("input: T")
      .Input("k: int32", InputUse::kHost)
      .Output("values: T")
      .Output("indices: int32")
      .Attr("sorted: bool = true")
      .TypeAttr("T", kRealTypes)
      .Infer(TopKShape)
      .Gradient(TopKGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
