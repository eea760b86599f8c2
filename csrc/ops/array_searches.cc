// Ops that find elements by their values.
#include "ops/array_support.h"

namespace headrace::array {
namespace {

constexpr std::string_view kOutIndex = "out_idx: {int32, int64} = int32";

// Without an axis, the input is a vector.
void UniqueShape(ShapeContext& c) {
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, {kUnknownDim});
  std::optional<Dims> axes = Dims();
  if (c.num_inputs() == 2) {
    if (c.input(1).WithRank(1).dim(0) > 1) throw InvalidArgument("At most one axis may be given");
    axes = c.input_ints(1);
  }
  if (!axes) return;
  const Shape x = axes->empty() ? c.input(0).WithRank(1) : c.input(0);
  const int64_t axis = axes->empty() ? 0 : (*axes)[0];
  c.set_output(0, x.WithDim(axis, kUnknownDim));
  c.set_output(1, {x.dim(axis)});
}

void ListDiffShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) {
    c.input(i).WithRank(1);
    c.set_output(i, {kUnknownDim});
  }
}

void UnravelIndexShape(ShapeContext& c) {
  c.set_output(0, c.input(1).WithRank(1).Concat(c.input(0).WithRankAtMost(1)));
}

OpDef& AddUnique(OpRegistry& ops, std::string_view name, bool has_axis) {
  OpDef& op = ops.Add(name).Input("x: T").Output("y: T").Output("idx: out_idx").Attr("T: type");
  if (has_axis) op.Input("axis: Taxis", InputUse::kHost).Attr("Taxis: {int32, int64} = int64");
  return op.Attr(kOutIndex).Infer(UniqueShape);
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Where")
      .Input("input: T")
      .Output("index: int64")
      .TypeAttr("T", kPlainTypes, DType::kBool)
      .Infer([](ShapeContext& c) { c.set_output(0, {kUnknownDim, c.input(0).rank()}); })
      .NotDifferentiable();
  AddUnique(ops, "Unique", false);
  AddUnique(ops, "UniqueV2", true);
  AddUnique(ops, "UniqueWithCounts", false).Output("count: out_idx");
  AddUnique(ops, "UniqueWithCountsV2", true).Output("count: out_idx");
  ops.Add("UnravelIndex")
      .Input("indices: Tidx")
      .Input("dims: Tidx")
      .Output("output: Tidx")
      .Attr("Tidx: {int32, int64} = int32")
      .Infer(UnravelIndexShape);
  ops.Add("ListDiff")
      .Input("x: T")
      .Input("y: T")
      .Output("out: T")
      .Output("idx: out_idx")
      .Attr("T: type")
      .Attr(kOutIndex)
      .Infer(ListDiffShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
