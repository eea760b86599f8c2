// Ops that join, cut and search strings.
#include <algorithm>

#include "ops/array_support.h"
#include "ops/host_kernels.h"

namespace headrace::array {
namespace {

constexpr std::string_view kUnit = "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'";

// Scalars are repeated, and the other inputs have one shape.
void JoinShape(ShapeContext& c) {
  Shape shape = Shape::Unknown();
  bool all_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.input(i).is_scalar()) continue;
    shape = shape.Merge(c.input(i));
    all_scalars = false;
  }
  c.set_output(0, all_scalars ? Shape() : shape);
}

void ReduceJoinShape(ShapeContext& c) {
  c.input(1).WithRankAtMost(1);
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  const bool keep_dims = c.attr("keep_dims").AsBool();
  const std::optional<Dims> axes = c.input_ints(1);
  if (!axes) {
    if (keep_dims) c.set_output(0, Shape::UnknownOfRank(input.rank()));
    return;
  }
  Dims is_joined(input.rank());
  for (const int64_t axis : *axes) is_joined[CanonicalAxis(axis, input.rank())] = 1;
  Dims dims;
  for (int i = 0; i < input.rank(); ++i) {
    if (!is_joined[i] || keep_dims) dims.push_back(is_joined[i] ? 1 : input.dim(i));
  }
  c.set_output(0, Shape(std::move(dims)));
}

void SegmentJoinShape(ShapeContext& c) {
  const Shape segments = {SizeInput(c, 2, "num_segments")};
  c.set_output(0, segments.Concat(ShapeAfter(c.input(0), c.input(1))));
}

void SplitShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.input(1).WithRank(0);
  c.set_output(0, {kUnknownDim, 2});
  c.set_output(1, {kUnknownDim});
  c.set_output(2, {2});
}

void SubstrShape(ShapeContext& c) {
  c.set_output(0, c.input(0).Broadcast(c.input(1).Merge(c.input(2))));
}

void RegexShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  UnchangedShape(c);
}

OpDef& OnEachString(OpDef& op, std::string_view output = "output: string") {
  return op.Input("input: string").Output(output).Infer(UnchangedShape);
}

OpDef& AddSplit(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: string")
      .Output("indices: int64")
      .Output("values: string")
      .Output("shape: int64")
      .Infer(SplitShape);
}

void DefineJoins(OpRegistry& ops) {
  constexpr std::string_view kSeparator = "separator: string = ''";
  ops.Add("StringJoin")
      .Input("inputs: N * string")
      .Output("output: string")
      .Attr("N: int >= 1")
      .Attr(kSeparator)
      .Infer(JoinShape)
      .NotDifferentiable();
  ops.Add("ReduceJoin")
      .Input("inputs: string")
      .Input("reduction_indices: int32", InputUse::kHost)
      .Output("output: string")
      .Attr("keep_dims: bool = false")
      .Attr(kSeparator)
      .Infer(ReduceJoinShape)
      .NotDifferentiable();
  ops.Add("UnsortedSegmentJoin")
      .Input("inputs: string")
      .Input("segment_ids: Tindices")
      .Input("num_segments: Tnumsegments", InputUse::kHost)
      .Output("output: string")
      .Attr(kSeparator)
      .TypeAttr("Tindices", kIndexTypes)
      .TypeAttr("Tnumsegments", kIndexTypes, DType::kInt32)
      .Infer(SegmentJoinShape);
}

void DefineRegexes(OpRegistry& ops) {
  constexpr std::string_view kGlobal = "replace_global: bool = true";
  OnEachString(AddHostOp(ops, "RegexReplace"))
      .Input("pattern: string")
      .Input("rewrite: string")
      .Attr(kGlobal)
      .Infer(RegexShape)
      .NotDifferentiable();
  OnEachString(AddHostOp(ops, "StaticRegexReplace"))
      .Attr("pattern: string")
      .Attr("rewrite: string")
      .Attr(kGlobal);
  OnEachString(AddHostOp(ops, "RegexFullMatch"), "output: bool")
      .Input("pattern: string")
      .Infer(RegexShape);
  OnEachString(AddHostOp(ops, "StaticRegexFullMatch"), "output: bool").Attr("pattern: string");
}

void DefineOps(OpRegistry& ops) {
  DefineJoins(ops);
  DefineRegexes(ops);
  AddSplit(ops, "StringSplit")
      .Input("delimiter: string")
      .Attr("skip_empty: bool = true")
      .NotDifferentiable();
  AddSplit(ops, "StringSplitV2").Input("sep: string").Attr("maxsplit: int = -1");
  OnEachString(ops.Add("Substr"))
      .Input("pos: T")
      .Input("len: T")
      .TypeAttr("T", kIndexTypes)
      .Attr(kUnit)
      .Infer(SubstrShape);
  OnEachString(ops.Add("StringLength"), "output: int32").Attr(kUnit);
  OnEachString(ops.Add("StringStrip"));
  for (const char* name : {"StringLower", "StringUpper"}) {
    OnEachString(AddHostOp(ops, name)).Attr("encoding: string = ''");
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
