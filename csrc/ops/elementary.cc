// Elementwise functions of one number.
#include <numbers>
#include <string_view>

#include "graph/op_registry.h"
#include "ops/math_types.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// One application of y = f(x), and the gradient of y.
struct Step {
  Term x;
  Term y;
  Term dy;
};

// Turns a rule, which returns the gradient of x, into a gradient function.
template <Term (*kRule)(const Step&)>
void ByRule(GradientContext& c) {
  c.set(0, kRule({Conjugate(InputTerm(c, 0)), Conjugate(OutputTerm(c)), GradTerm(c)}));
}

Term Square(const Term& x) { return Call("Square", {x}); }
Term Reciprocal(const Term& x) { return Call("Reciprocal", {x}); }
Term AsinSlope(const Term& x) { return Reciprocal(Call("Sqrt", {1 - Square(x)})); }

Term AbsRule(const Step& s) { return s.dy * Call("Sign", {s.x}); }
Term SignRule(const Step& s) { return ZerosOfShape(s.x); }
Term SquareRule(const Step& s) { return s.dy * (s.x * 2); }
Term SqrtRule(const Step& s) { return Call("SqrtGrad", {s.y, s.dy}); }
Term RsqrtRule(const Step& s) { return Call("RsqrtGrad", {s.y, s.dy}); }
Term ReciprocalRule(const Step& s) { return Call("ReciprocalGrad", {s.y, s.dy}); }
Term ExpRule(const Step& s) { return s.dy * s.y; }
Term Expm1Rule(const Step& s) { return s.dy * Call("Exp", {s.x}); }
Term LogRule(const Step& s) { return s.dy * Reciprocal(s.x); }
Term Log1pRule(const Step& s) { return s.dy * Reciprocal(1 + s.x); }
Term TanhRule(const Step& s) { return Call("TanhGrad", {s.y, s.dy}); }
Term SigmoidRule(const Step& s) { return Call("SigmoidGrad", {s.y, s.dy}); }
Term ErfRule(const Step& s) {
  return s.dy * (2 * std::numbers::inv_sqrtpi) * Call("Exp", {-Square(s.x)});
}
Term SinRule(const Step& s) { return s.dy * Call("Cos", {s.x}); }
Term CosRule(const Step& s) { return -s.dy * Call("Sin", {s.x}); }
Term TanRule(const Step& s) { return Square(Reciprocal(Call("Cos", {s.x}))) * s.dy; }
Term AsinRule(const Step& s) { return s.dy * AsinSlope(s.x); }
Term AcosRule(const Step& s) { return -s.dy * AsinSlope(s.x); }
Term AtanRule(const Step& s) {
  return s.dy * Reciprocal(Call("Add", {s.x.Constant(1), Square(s.x)}));
}
Term SinhRule(const Step& s) { return s.dy * Call("Cosh", {s.x}); }
Term CoshRule(const Step& s) { return s.dy * Call("Sinh", {s.x}); }

void NegGradient(GradientContext& c) { c.set(0, (-GradTerm(c)).value()); }

// The ops below compute z = dy * slope(y). That is linear in dy, so each is its own gradient there.
void SetLinearGradient(GradientContext& c) {
  c.set(1, Call(c.node()->type(), {Conjugate(InputTerm(c, 0)), GradTerm(c)}));
}

// The slopes 1 - y^2 and -y^2 have the same derivative.
void TanhOrReciprocalGradGradient(GradientContext& c) {
  c.set(0, GradTerm(c) * -2 * Conjugate(InputTerm(c, 1)) * Conjugate(InputTerm(c, 0)));
  SetLinearGradient(c);
}

void SigmoidGradGradient(GradientContext& c) {
  const Term weight = GradTerm(c) * Conjugate(InputTerm(c, 1));
  c.set(0, weight - 2 * weight * Conjugate(InputTerm(c, 0)));
  SetLinearGradient(c);
}

void RsqrtGradGradient(GradientContext& c) {
  c.set(0, -1.5 * GradTerm(c) * Conjugate(InputTerm(c, 1)) * Square(Conjugate(InputTerm(c, 0))));
  SetLinearGradient(c);
}

void SqrtGradGradient(GradientContext& c) {
  const Term ratio = GradTerm(c) / Conjugate(InputTerm(c, 0));
  c.set(0, -ratio * Conjugate(OutputTerm(c)));
  c.set(1, 0.5 * ratio);
}

OpDef& Unary(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Output("y: T")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape);
}

OpDef& Backward(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("y: T")
      .Input("dy: T")
      .Output("z: T")
      .TypeAttr("T", kInexactTypes)
      .Is(Trait::kElementwise)
      .Infer(MergedShape);
}

void DefineOps(OpRegistry& ops) {
  Unary(ops, "Neg", kWideNumberTypes).Gradient(NegGradient);
  Unary(ops, "Abs", kFloatTypes | kSignedTypes).Gradient(ByRule<AbsRule>);
  Unary(ops, "Sign", kWideNumberTypes).Gradient(ByRule<SignRule>);
  Unary(ops, "Square", kWideNumberTypes).Gradient(ByRule<SquareRule>);
  Unary(ops, "Sqrt", kInexactTypes).Gradient(ByRule<SqrtRule>);
  Unary(ops, "Rsqrt", kInexactTypes).Gradient(ByRule<RsqrtRule>);
  Unary(ops, "Reciprocal", kWideNumberTypes).Gradient(ByRule<ReciprocalRule>);
  Unary(ops, "Exp", kInexactTypes).Gradient(ByRule<ExpRule>);
  Unary(ops, "Expm1", kInexactTypes).Gradient(ByRule<Expm1Rule>);
  Unary(ops, "Log", kInexactTypes).Gradient(ByRule<LogRule>);
  Unary(ops, "Log1p", kInexactTypes).Gradient(ByRule<Log1pRule>);
  Unary(ops, "Tanh", kInexactTypes).Gradient(ByRule<TanhRule>);
  Unary(ops, "Sigmoid", kInexactTypes).Gradient(ByRule<SigmoidRule>);
  Unary(ops, "Erf", kFloatTypes).Gradient(ByRule<ErfRule>);
  Unary(ops, "Sin", kInexactTypes).Gradient(ByRule<SinRule>);
  Unary(ops, "Cos", kInexactTypes).Gradient(ByRule<CosRule>);
  Unary(ops, "Tan", kWideNumberTypes).Gradient(ByRule<TanRule>);
  Unary(ops, "Asin", kWideNumberTypes).Gradient(ByRule<AsinRule>);
  Unary(ops, "Acos", kWideNumberTypes).Gradient(ByRule<AcosRule>);
  Unary(ops, "Atan", kWideNumberTypes).Gradient(ByRule<AtanRule>);
  Unary(ops, "Sinh", kInexactTypes).Gradient(ByRule<SinhRule>);
  Unary(ops, "Cosh", kInexactTypes).Gradient(ByRule<CoshRule>);
  Unary(ops, "Floor", kFloatTypes).NotDifferentiable();
  Unary(ops, "Ceil", kFloatTypes).NotDifferentiable();
  Unary(ops, "Round", kWideNumberTypes).NotDifferentiable();

  Backward(ops, "TanhGrad").Gradient(TanhOrReciprocalGradGradient);
  Backward(ops, "ReciprocalGrad").Gradient(TanhOrReciprocalGradGradient);
  Backward(ops, "SigmoidGrad").Gradient(SigmoidGradGradient);
  Backward(ops, "RsqrtGrad").Gradient(RsqrtGradGradient);
  Backward(ops, "SqrtGrad").Gradient(SqrtGradGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
