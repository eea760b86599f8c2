// Ops on the colours of images, whose last axis has the channels.
#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace::array {
namespace {

void ColorsShape(ShapeContext& c) {
  const Shape colors = c.input(0).WithRankAtLeast(1);
  c.set_output(0, colors.WithDim(-1, MergeDims(colors.dim(-1), 3)));
}

void AdjustedShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  c.set_output(0, c.input(0).WithRankAtLeast(3));
}

void AdjustedColorsShape(ShapeContext& c) {
  AdjustedShape(c);
  MergeDims(c.input(0).dim(-1), 3);
}

// The value is the largest channel, and the saturation is range / value. Six times the hue is a
// constant plus lead / range, where `lead` is the channel after the largest minus the one before.
void RgbToHsvGradient(GradientContext& c) {
  const Term rgb = InputTerm(c, 0);
  const Term last(c, c.Int(-1));
  const Term three(c, c.Int(3));
  const auto position = [&](const char* op) {
    return Call(op, {rgb, last}, {{"output_type", DType::kInt32}});
  };
  const auto channel = [&](const Term& index) {
    return Call("OneHot",
                {Call("FloorMod", {index, three}), three, rgb.Constant(1), rgb.Constant(0)});
  };
  const auto weighted = [&](const Term& weights) {
    return Call("Sum", {rgb * weights, last}, {{"keep_dims", true}});
  };
  const Term top = position("ArgMax");
  const Term d_value = channel(top);
  const Term d_range = d_value - channel(position("ArgMin"));
  const Term d_lead = channel(top + 1) - channel(top + 2);
  const Term range = weighted(d_range);
  const auto d_ratio = [](const Term& x, const Term& dx, const Term& y, const Term& dy) {
    return Call("DivNoNan", {dx - dy * Call("DivNoNan", {x, y}), y});
  };
  const Term d_hue = d_ratio(weighted(d_lead), d_lead, range, d_range) * (1.0 / 6);
  const Term d_saturation = d_ratio(range, d_range, Call("Relu", {weighted(d_value)}), d_value);
  Node* grads = c.AddNode("Split", {last, c.grad()}, {{"num_split", 3}});
  const auto grad = [&](int i) { return Term(c, grads->output(i)); };
  c.set(0, Output(grad(0) * d_hue + grad(1) * d_saturation + grad(2) * d_value));
}

Term WithContrast(const ExpansionContext& c) {
  const Term images(c, CastTo(c, c.input(0), DType::kFloat32));
  const Term mean = Call("Mean", {images, {c, c.Ints({-3, -2})}}, {{"keep_dims", true}});
  return (images - mean) * Term(c, c.input(1)) + mean;
}

void ExpandContrast(ExpansionContext& c) {
  c.set(0, CastTo(c, WithContrast(c), c.attr("T").AsType()));
}

void ExpandClippedContrast(ExpansionContext& c) {
  c.set(0, c.Op("Minimum", {c.Op("Maximum", {WithContrast(c), c.input(2)}), c.input(3)}));
}

OpDef& AddColorOp(OpRegistry& ops, std::string_view name, DTypeSet dtypes) {
  return ops.Add(name)
      .Input("images: T")
      .Output("output: T")
      .TypeAttr("T", dtypes, DType::kFloat32);
}

void DefineOps(OpRegistry& ops) {
  constexpr DTypeSet kAdjustable = {DType::kFloat16, DType::kFloat32};
  AddColorOp(ops, "RGBToHSV", kFloatTypes).Infer(ColorsShape).Gradient(RgbToHsvGradient);
  AddColorOp(ops, "HSVToRGB", kFloatTypes).Infer(ColorsShape).NotDifferentiable();
  AddColorOp(ops, "AdjustHue", kAdjustable).Input("delta: float").Infer(AdjustedColorsShape);
  AddColorOp(ops, "AdjustSaturation", kAdjustable).Input("scale: float").Infer(AdjustedColorsShape);
  AddColorOp(ops, "AdjustContrastv2", kAdjustable)
      .Input("contrast_factor: float")
      .Infer(AdjustedShape)
      .Expand(ExpandContrast);
  ops.Add("AdjustContrast")
      .Input("images: T")
      .Input("contrast_factor: float")
      .Input("min_value: float")
      .Input("max_value: float")
      .Output("output: float")
      .TypeAttr("T", kRealTypes)
      .Infer(AdjustedShape)
      .Expand(ExpandClippedContrast);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
