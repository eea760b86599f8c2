// Ops that round floats as quantizing would, for training a model that will be quantized. Their
// gradients ignore the rounding.
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// The first `kData` inputs are of one shape. The others, and any further outputs, are scalars or,
// for kPerChannel, have an element for each position on the last axis.
template <int kData, bool kPerChannel = false>
void RoundedShape(ShapeContext& c) {
  Shape data = c.input(0).Merge(c.input(kData - 1));
  Shape ends = kPerChannel ? Shape{data.WithRankAtLeast(1).dim(-1)} : Shape{};
  for (int i = kData; i < c.num_inputs(); ++i) ends = ends.Merge(c.input(i));
  if (kPerChannel) data = data.WithDim(-1, ends.dim(0));
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, i == 0 ? data : ends);
}

Term Clamp(const Term& x, const Term& low, const Term& high) {
  return Call("Maximum", {Call("Minimum", {x, high}), low});
}

Term RoundHalfUp(const Term& x) { return Call("Floor", {x + 0.5}); }
Term Select(const Term& test, const Term& x, const Term& y) {
  return Call("SelectV2", {test, x, y});
}

// Evenly spaced levels over a range, which is moved so that zero is one of them.
struct Grid {
  Term low;
  Term high;
  Term step;
  Term is_unset;  // a learned range starts as [0, 0]
};

// The range is in the inputs from `first` on, or else in the attributes.
Grid MakeGrid(const ExpansionContext& c, int first) {
  const int64_t bits = c.attr("num_bits").AsInt();
  if (bits < 2 || bits > 16) throw InvalidArgument("num_bits must be from 2 to 16, but is ", bits);
  const bool is_fixed = c.num_inputs() == first;
  if (is_fixed && !(c.attr("min").AsFloat() < c.attr("max").AsFloat())) {
    throw InvalidArgument("min must be less than max");
  }
  const auto end = [&](int i, const char* name) {
    return Term(c, is_fixed ? c.Scalar(c.attr(name).AsFloat(), DType::kFloat32) : c.input(i));
  };
  const Term min = end(first, "min");
  const Term max = end(first + 1, "max");
  const Term lowest = min.Constant(c.attr("narrow_range").AsBool() ? 1 : 0);
  const Term highest = min.Constant((1 << bits) - 1);
  const Term step = (max - min) / (highest - lowest);
  const Term zero = RoundHalfUp(Clamp(lowest - min / step, lowest, highest));
  const auto is_zero = [](const Term& x) { return Call("Equal", {x, x.Constant(0)}); };
  return {(lowest - zero) * step, (highest - zero) * step, step,
          Call("LogicalAnd", {is_zero(min), is_zero(max)})};
}

void ExpandFakeQuant(ExpansionContext& c) {
  const Grid grid = MakeGrid(c, 1);
  const Term x(c, c.input(0));
  const Term low = Select(grid.is_unset, x.Constant(0), grid.low);
  const Term high = Select(grid.is_unset, x.Constant(0), grid.high);
  const Term step = Select(grid.is_unset, x.Constant(1), grid.step);
  const Term distance = Clamp(x, low, high) - low;
  // The two round differently, which decides the level of a value near a midpoint.
  const Term steps = c.num_inputs() == 1 ? distance * (x.Constant(1) / step) : distance / step;
  c.set(0, RoundHalfUp(steps) * step + low);
}

// A value outside the range passes its gradient to the end that it was clamped to.
void ExpandFakeQuantGradient(ExpansionContext& c) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Grid grid = MakeGrid(c, 2);
  const Term dy(c, c.input(0));
  const Term x(c, c.input(1));
  const Term low = Select(grid.is_unset, x.Constant(-kInfinity), grid.low);
  const Term high = Select(grid.is_unset, x.Constant(kInfinity), grid.high);
  const auto where = [&](const Term& test) { return Select(test, dy, dy.Constant(0)); };
  c.set(0,
        where(Call("LogicalAnd", {Call("GreaterEqual", {x, low}), Call("LessEqual", {x, high})})));
  if (c.num_inputs() == 2) return;
  Dims axes(c.input(1).shape().rank() - c.input(2).shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  c.set(1, c.Op("Sum", {where(Call("Less", {x, low})), c.Ints(axes)}));
  c.set(2, c.Op("Sum", {where(Call("Greater", {x, high})), c.Ints(axes)}));
}

void FakeQuantGradient(GradientContext& c) {
  std::vector<Output> inputs = {c.grad()};
  inputs.insert(inputs.end(), c.node()->inputs().begin(), c.node()->inputs().end());
  Attrs attrs;
  for (const AttrDef& attr : c.node()->op().attrs()) attrs.Set(attr.name, c.attr(attr.name));
  Node* gradients = c.AddNode(c.node()->type() + "Gradient", inputs, attrs);
  for (int i = 0; i < c.num_inputs(); ++i) c.set(i, gradients->output(i));
}

void PassGradient(GradientContext& c) { c.set(0, c.raw_grad()); }

OpDef& FakeQuant(OpRegistry& ops, const std::string& form) {
  return ops.Add("FakeQuantWithMinMax" + form)
      .Input("inputs: float")
      .Output("outputs: float")
      .Expand(ExpandFakeQuant)
      .Gradient(FakeQuantGradient);
}

OpDef& FakeQuantBackwards(OpRegistry& ops, const std::string& form) {
  return ops.Add("FakeQuantWithMinMax" + form + "Gradient")
      .Input("gradients: float")
      .Input("inputs: float")
      .Expand(ExpandFakeQuantGradient);
}

OpDef& WithLevels(OpDef& op) {
  return op.Attr("num_bits: int = 8").Attr("narrow_range: bool = false");
}
OpDef& WithFixedRange(OpDef& op) {
  return WithLevels(op.Attr("min: float = -6").Attr("max: float = 6"));
}
OpDef& WithLearnedRange(OpDef& op) {
  return WithLevels(op.Input("min: float").Input("max: float"));
}

template <bool kPerChannel>
void DefineLearned(OpRegistry& ops, const std::string& form) {
  WithLearnedRange(FakeQuant(ops, form)).Infer(RoundedShape<1, kPerChannel>);
  WithLearnedRange(FakeQuantBackwards(ops, form))
      .Output("backprops_wrt_input: float")
      .Output("backprop_wrt_min: float")
      .Output("backprop_wrt_max: float")
      .Infer(RoundedShape<2, kPerChannel>);
}

OpDef& RoundTrip(OpRegistry& ops, const std::string& version) {
  return ops.Add("QuantizeAndDequantize" + version)
      .Input("input: T")
      .Output("output: T")
      .Attr("signed_input: bool = true")
      .TypeAttr("T", kFloatTypes)
      .Infer(RoundedShape<1>)
      .Gradient(PassGradient);
}

void DefineOps(OpRegistry& ops) {
  WithFixedRange(FakeQuant(ops, "Args")).Infer(RoundedShape<1>);
  WithFixedRange(FakeQuantBackwards(ops, "Args")).Output("backprops: float").Infer(RoundedShape<2>);
  DefineLearned<false>(ops, "Vars");
  DefineLearned<true>(ops, "VarsPerChannel");
  RoundTrip(ops, "")
      .Attr("num_bits: int = 8")
      .Attr("range_given: bool = false")
      .Attr("input_min: float = 0")
      .Attr("input_max: float = 0");
  WithLevels(RoundTrip(ops, "V2"))
      .Input("input_min: T")
      .Input("input_max: T")
      .Attr("range_given: bool = false")
      .Attr("round_mode: {'HALF_TO_EVEN', 'HALF_UP'} = 'HALF_TO_EVEN'");
  RoundTrip(ops, "V3")
      .Input("input_min: T")
      .Input("input_max: T")
      .Input("num_bits: int32")
      .Attr("range_given: bool = true")
      .Attr("narrow_range: bool = false");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
