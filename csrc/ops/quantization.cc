// Ops on quantized tensors. Each comes with two scalars: the numbers that the lowest and the
// highest level of its dtype stand for.
#include <string>
#include <vector>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// From input `first` on there are only ends of ranges, and so there are after output 0.
void SetRangedOutput(ShapeContext& c, int first, const Shape& output) {
  for (int i = first; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  ScalarShapes(c);
  c.set_output(0, output);
}

void ConversionShape(ShapeContext& c) { SetRangedOutput(c, 1, c.input(0)); }
void RangeShape(ShapeContext& c) { SetRangedOutput(c, 1, {}); }

void QuantizedMatMulShape(ShapeContext& c) {
  const Shape a = c.input(0).WithRank(2);
  const Shape b = c.input(1).WithRank(2);
  const int a_depth = c.attr("transpose_a").AsBool() ? 0 : 1;
  const int b_depth = c.attr("transpose_b").AsBool() ? 1 : 0;
  MergeDims(a.dim(a_depth), b.dim(b_depth));
  SetRangedOutput(c, 2, {a.dim(1 - a_depth), b.dim(1 - b_depth)});
}

void QuantizedConcatShape(ShapeContext& c) {
  const auto count = static_cast<int>(c.attr("N").AsInt());
  const std::optional<int64_t> axis = array::ScalarInput(c, 0);
  Shape joined = Shape::Unknown();
  if (axis) {
    int64_t length = 0;
    for (int i = 1; i <= count; ++i) {
      joined = joined.Merge(c.input(i).WithDim(*axis, kUnknownDim));
      length = AddDims(length, c.input(i).dim(*axis));
    }
    joined = joined.WithDim(*axis, length);
  }
  SetRangedOutput(c, 1 + count, joined);
}

// The joint range holds zero and each of the others. For a signed dtype it is symmetric.
void ExpandQuantizedConcat(ExpansionContext& c) {
  const auto count = static_cast<int>(c.attr("N").AsInt());
  const DType dtype = c.attr("T").AsType();
  Term low(c, c.Scalar(0, DType::kFloat32));
  Term high(c, c.input(1 + 2 * count));
  std::vector<Output> parts;
  for (int i = 1; i <= count; ++i) {
    const Term part_low(c, c.input(i + count));
    const Term part_high(c, c.input(i + 2 * count));
    parts.push_back(c.Op("Dequantize", {c.input(i), part_low, part_high}, {{"mode", "MIN_FIRST"}}));
    low = Call("Minimum", {low, part_low});
    high = Call("Maximum", {high, part_high});
  }
  if (dtype != DType::kQUInt8 && dtype != DType::kQUInt16) {
    high = Call("Maximum", {-low, high});
    low = -high;
  }
  parts.push_back(c.input(0));
  Node* joined = c.AddNode("QuantizeV2", {c.Op("ConcatV2", parts), low, high},
                           {{"T", dtype}, {"mode", "MIN_FIRST"}});
  for (int i = 0; i < 3; ++i) c.set(i, joined->output(i));
}

void ExpandShrinkRange(ExpansionContext& c) {
  Node* used = c.AddNode("RequantizationRange", {c.input(0), c.input(1), c.input(2)});
  Node* result = c.AddNode("Requantize",
                           {c.input(0), c.input(1), c.input(2), used->output(0), used->output(1)},
                           {{"out_type", c.attr("out_type")}});
  for (int i = 0; i < 3; ++i) c.set(i, result->output(i));
}

OpDef& OfLevels(OpRegistry& ops, const std::string& name) {
  return ops.Add(name)
      .Input("input: Tinput")
      .Input("input_min: float")
      .Input("input_max: float")
      .TypeAttr("Tinput", kQuantizedTypes);
}

OpDef& ToOtherLevels(OpDef& op) {
  return op.Output("output: out_type")
      .Output("output_min: float")
      .Output("output_max: float")
      .TypeAttr("out_type", kQuantizedTypes)
      .Infer(ConversionShape);
}

void DefineOps(OpRegistry& ops) {
  constexpr const char* kMode = "mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED'";
  ops.Add("QuantizeV2")
      .Input("input: float")
      .Input("min_range: float")
      .Input("max_range: float")
      .Output("output: T")
      .Output("output_min: float")
      .Output("output_max: float")
      .TypeAttr("T", kQuantizedTypes)
      .Attr(kMode)
      .Attr("round_mode: {'HALF_AWAY_FROM_ZERO', 'HALF_TO_EVEN'} = 'HALF_AWAY_FROM_ZERO'")
      .Infer(ConversionShape);
  ops.Add("Dequantize")
      .Input("input: T")
      .Input("min_range: float")
      .Input("max_range: float")
      .Output("output: float")
      .TypeAttr("T", kQuantizedTypes)
      .Attr(kMode)
      .Infer(ConversionShape);
  OfLevels(ops, "RequantizationRange")
      .Output("output_min: float")
      .Output("output_max: float")
      .Infer(RangeShape);
  ToOtherLevels(OfLevels(ops, "Requantize"))
      .Input("requested_output_min: float")
      .Input("requested_output_max: float");
  ToOtherLevels(OfLevels(ops, "QuantizeDownAndShrinkRange")).Expand(ExpandShrinkRange);
  ops.Add("QuantizedMatMul")
      .Input("a: T1")
      .Input("b: T2")
      .Input("min_a: float")
      .Input("max_a: float")
      .Input("min_b: float")
      .Input("max_b: float")
      .Output("out: Toutput")
      .Output("min_out: float")
      .Output("max_out: float")
      .TypeAttr("T1", kQuantizedTypes)
      .TypeAttr("T2", kQuantizedTypes)
      .TypeAttr("Toutput", kQuantizedTypes, DType::kQInt32)
      .Attr("transpose_a: bool = false")
      .Attr("transpose_b: bool = false")
      .TypeAttr("Tactivation", kQuantizedTypes, DType::kQUInt8)
      .Infer(QuantizedMatMulShape);
  ops.Add("QuantizedConcat")
      .Input("concat_dim: int32", InputUse::kHost)
      .Input("values: N * T")
      .Input("input_mins: N * float")
      .Input("input_maxes: N * float")
      .Output("output: T")
      .Output("output_min: float")
      .Output("output_max: float")
      .Attr("N: int >= 2")
      .TypeAttr("T", kQuantizedTypes)
      .Infer(QuantizedConcatShape)
      .Expand(ExpandQuantizedConcat);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
