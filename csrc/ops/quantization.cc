// Ops on quantized tensors. Each comes with two scalars: the numbers that the lowest and the
// highest level of its dtype stand for.
#include <string>
#include <vector>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/sliding_window.h"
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

void QuantizedConvShape(ShapeContext& c) {
  SetRangedOutput(c, 2, ResolveConvolution(c.node(), c.input(0), c.input(1)).output_shape);
}

void QuantizedPoolShape(ShapeContext& c) {
  const SlidingWindow window = ListedWindow(c.node(), c.input(0), Dims(c.attr("ksize").AsInts()),
                                            Dims(c.attr("strides").AsInts()));
  if (!window.is_spatial) throw InvalidArgument("The window must not span images or channels");
  SetRangedOutput(c, 1, window.OutputShape(window.channels));
}

// The levels of a quint8 input as doubles, in which sums of their products are exact.
Term LevelsOf(const ExpansionContext& c, int input) {
  return {c,
          CastTo(c, c.Op("Bitcast", {c.input(input)}, {{"type", DType::kUInt8}}), DType::kFloat64)};
}

// Rounds towards zero, to the integer dtype that holds the levels of output 0.
void SetLevels(ExpansionContext& c, Output levels, DType storage) {
  c.set(0, c.Op("Bitcast", {CastTo(c, levels, storage)}, {{"type", c.node().output_types[0]}}));
}

// Convolves the distances of the levels from that of zero, so padding stands for zero.
void ExpandQuantizedConv(ExpansionContext& c) {
  constexpr double kSteps = 255;
  const auto wide = [&](Output x) { return Term(c, CastTo(c, x, DType::kFloat64)); };
  std::vector<Output> distances;
  Term step(c, c.Scalar(1, DType::kFloat32));
  for (int i = 0; i < 2; ++i) {
    const Term min(c, c.input(2 + 2 * i));
    const Term width = Term(c, c.input(3 + 2 * i)) - min;
    const Term offset = wide(min) * (wide(min).Constant(kSteps) / wide(width));
    const Term rounded = Call("Sign", {offset}) * Call("Floor", {Call("Abs", {offset}) + 0.5});
    distances.push_back(LevelsOf(c, i) + rounded);
    step = step * (width / width.Constant(kSteps));
  }
  SetLevels(c, c.Op("Conv2D", distances, CopyAttrs(c.node(), {"strides", "padding", "dilations"})),
            DType::kInt32);
  c.set(1, step * INT32_MIN);
  c.set(2, step * INT32_MAX);
}

void ExpandQuantizedPool(ExpansionContext& c, std::string_view pool) {
  const Term pooled =
      Call(pool, {LevelsOf(c, 0)}, CopyAttrs(c.node(), {"ksize", "strides", "padding"}));
  // The margin keeps a mean that is a whole number from being rounded to just below it.
  SetLevels(c, pooled + 0x1p-36, DType::kUInt8);
  for (int i = 1; i < 3; ++i) c.set(i, c.Op("Identity", {c.input(i)}));
}

OpDef& Windowed(OpDef& op) {
  return op.Output("min_output: float")
      .Output("max_output: float")
      .Attr("strides: list(int)")
      .Attr("padding: {'SAME', 'VALID'}");
}

OpDef& AddPool(OpRegistry& ops, std::string_view name) {
  return Windowed(ops.Add(name).Output("output: T"))
      .Input("input: T")
      .Input("min_input: float")
      .Input("max_input: float")
      .TypeAttr("T", {DType::kQUInt8})
      .Attr("ksize: list(int)")
      .Infer(QuantizedPoolShape);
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
  Windowed(ops.Add("QuantizedConv2D").Output("output: out_type"))
      .Input("input: Tinput")
      .Input("filter: Tfilter")
      .Input("min_input: float")
      .Input("max_input: float")
      .Input("min_filter: float")
      .Input("max_filter: float")
      .TypeAttr("Tinput", {DType::kQUInt8})
      .TypeAttr("Tfilter", {DType::kQUInt8})
      .TypeAttr("out_type", {DType::kQInt32}, DType::kQInt32)
      .Attr("dilations: list(int) = [1, 1, 1, 1]")
      .Infer(QuantizedConvShape)
      .Expand(ExpandQuantizedConv);
  AddPool(ops, "QuantizedMaxPool").Expand([](ExpansionContext& c) {
    ExpandQuantizedPool(c, "MaxPool");
  });
  AddPool(ops, "QuantizedAvgPool").Expand([](ExpansionContext& c) {
    ExpandQuantizedPool(c, "AvgPool");
  });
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
