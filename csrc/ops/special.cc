// The special functions: gamma, beta, zeta, Bessel and their kin.
#include <numbers>

#include "graph/idioms.h"
#include "ops/elementwise_support.h"

namespace headrace {
namespace {

Term Lgamma(const Term& x) { return Call("Lgamma", {x}); }

Term ErfcRule(const UnaryCall& s) {
  return s.dy * (-2 * std::numbers::inv_sqrtpi) * Call("Exp", {-Call("Square", {s.x})});
}
Term LgammaRule(const UnaryCall& s) { return s.dy * Call("Digamma", {s.x}); }
Term DigammaRule(const UnaryCall& s) { return s.dy * Call("Polygamma", {s.x.Constant(1), s.x}); }
Term BesselI0eRule(const UnaryCall& s) {
  return s.dy * (Call("BesselI1e", {s.x}) - Call("Sign", {s.x}) * s.y);
}

// The slope has the term y / x, whose limit at zero is a half.
Term BesselI1eRule(const UnaryCall& s) {
  const Term is_zero = Call("Equal", {s.x, s.x.Constant(0)});
  const Term ratio = Call("SelectV2", {is_zero, s.x.Constant(0.5), Call("DivNoNan", {s.y, s.x})});
  return s.dy * (Call("BesselI0e", {s.x}) - Call("Sign", {s.x}) * s.y - ratio);
}

// In x, the slope of the lower function is the density of the gamma distribution.
void SetIgammaGradients(GradientContext& c, const Term& dz) {
  const Unbroadcaster unbroadcast(c);
  const Term a = InputTerm(c, 0);
  const Term x = InputTerm(c, 1);
  c.set(0, unbroadcast(0, dz * Call("IgammaGradA", {a, x})));
  c.set(1, unbroadcast(1, dz * Call("Exp", {Call("Xlogy", {a - 1, x}) - x - Lgamma(a)})));
}

void IgammaGradient(GradientContext& c) { SetIgammaGradients(c, GradTerm(c)); }
void IgammacGradient(GradientContext& c) { SetIgammaGradients(c, -GradTerm(c)); }

// As in TensorFlow, the next three have a gradient for their last input alone.
void PolygammaGradient(GradientContext& c) {
  const Term slope = Call("Polygamma", {InputTerm(c, 0) + 1, InputTerm(c, 1)});
  c.set(1, Unbroadcaster(c)(1, GradTerm(c) * slope));
}

void ZetaGradient(GradientContext& c) {
  const Term x = InputTerm(c, 0);
  c.set(1, Unbroadcaster(c)(1, GradTerm(c) * -x * Call("Zeta", {x + 1, InputTerm(c, 1)})));
}

void BetaincGradient(GradientContext& c) {
  const Term a = InputTerm(c, 0);
  const Term b = InputTerm(c, 1);
  const Term x = InputTerm(c, 2);
  const Term log_density = Call("Xlogy", {a - 1, x}) + Call("Xlogy", {b - 1, 1 - x}) +
                           Lgamma(a + b) - Lgamma(a) - Lgamma(b);
  const Output shape = ShapeOf(c, x);
  const Output axes = c.Op("BroadcastGradientArgs", {shape, ShapeOf(c, c.output())});
  c.set(2, SumToShape(GradTerm(c) * Call("Exp", {log_density}), axes, shape));
}

void DefineOps(OpRegistry& ops) {
  Unary(ops, "Erfc", kFloatTypes).Gradient(ByRule<ErfcRule>);
  Unary(ops, "Lgamma", kFloatTypes).Gradient(ByRule<LgammaRule>);
  Unary(ops, "Digamma", kFloatTypes).Gradient(ByRule<DigammaRule>);
  Unary(ops, "BesselI0e", kFloatTypes).Gradient(ByRule<BesselI0eRule>);
  Unary(ops, "BesselI1e", kFloatTypes).Gradient(ByRule<BesselI1eRule>);
  Binary(ops, "Igamma", kFloatTypes, "a", "x").Gradient(IgammaGradient);
  Binary(ops, "Igammac", kFloatTypes, "a", "x").Gradient(IgammacGradient);
  Binary(ops, "IgammaGradA", kFloatTypes, "a", "x");
  Binary(ops, "Polygamma", kFloatTypes, "a", "x").Gradient(PolygammaGradient);
  Binary(ops, "Zeta", kFloatTypes, "x", "q").Gradient(ZetaGradient);
  ops.Add("Betainc")
      .Input("a: T")
      .Input("b: T")
      .Input("x: T")
      .Output("z: T")
      .TypeAttr("T", kFloatTypes)
      .Is(Trait::kElementwise)
      .Infer(ScalarOrMergedShape)
      .Gradient(BetaincGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
