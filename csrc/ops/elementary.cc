// Elementwise functions of one number.
#include <numbers>
#include <string_view>

#include "ops/elementwise_support.h"
#include "ops/math_types.h"

namespace headrace {
namespace {

Term Square(const Term& x) { return Call("Square", {x}); }
Term Reciprocal(const Term& x) { return Call("Reciprocal", {x}); }
Term AsinSlope(const Term& x) { return Reciprocal(Call("Sqrt", {1 - Square(x)})); }

Term AbsRule(const UnaryCall& s) { return s.dy * Call("Sign", {s.x}); }
Term SignRule(const UnaryCall& s) { return ZerosOfShape(s.x); }
Term SquareRule(const UnaryCall& s) { return s.dy * (s.x * 2); }
Term ExpRule(const UnaryCall& s) { return s.dy * s.y; }
Term Expm1Rule(const UnaryCall& s) { return s.dy * Call("Exp", {s.x}); }
Term LogRule(const UnaryCall& s) { return s.dy * Reciprocal(s.x); }
Term Log1pRule(const UnaryCall& s) { return s.dy * Reciprocal(1 + s.x); }
Term TanhRule(const UnaryCall& s) { return Call("TanhGrad", {s.y, s.dy}); }
Term SigmoidRule(const UnaryCall& s) { return Call("SigmoidGrad", {s.y, s.dy}); }
Term ErfRule(const UnaryCall& s) {
  return s.dy * (2 * std::numbers::inv_sqrtpi) * Call("Exp", {-Square(s.x)});
}
Term SinRule(const UnaryCall& s) { return s.dy * Call("Cos", {s.x}); }
Term CosRule(const UnaryCall& s) { return -s.dy * Call("Sin", {s.x}); }
Term TanRule(const UnaryCall& s) { return Square(Reciprocal(Call("Cos", {s.x}))) * s.dy; }
Term AsinRule(const UnaryCall& s) { return s.dy * AsinSlope(s.x); }
Term AcosRule(const UnaryCall& s) { return -s.dy * AsinSlope(s.x); }
Term AtanRule(const UnaryCall& s) {
  return s.dy * Reciprocal(Call("Add", {s.x.Constant(1), Square(s.x)}));
}
Term SinhRule(const UnaryCall& s) { return s.dy * Call("Cosh", {s.x}); }
Term CoshRule(const UnaryCall& s) { return s.dy * Call("Sinh", {s.x}); }
Term AsinhRule(const UnaryCall& s) { return s.dy / Call("Cosh", {s.y}); }
Term AcoshRule(const UnaryCall& s) { return s.dy / Call("Sinh", {s.y}); }
Term AtanhRule(const UnaryCall& s) { return s.dy * Reciprocal(1 - Square(s.x)); }

void NegGradient(GradientContext& c) { c.set(0, (-GradTerm(c)).value()); }

// For an op whose kernel FooGrad conjugates the result by itself.
void ByBackwardOp(GradientContext& c) {
  c.set(0, Call(StrCat(c.node()->type(), "Grad"), {OutputTerm(c), GradTerm(c)}));
}

// The ops below compute z = dy * slope(y). That is linear in dy, so each is its own gradient there.
void SetLinearGradient(GradientContext& c) {
  c.set(1, Call(c.node()->type(), {Conjugate(InputTerm(c, 0)), GradTerm(c)}));
}

void TanhGradGradient(GradientContext& c) {
  c.set(0, GradTerm(c) * -2 * Conjugate(InputTerm(c, 1)) * Conjugate(InputTerm(c, 0)));
  SetLinearGradient(c);
}

void SigmoidGradGradient(GradientContext& c) {
  const Term weight = GradTerm(c) * Conjugate(InputTerm(c, 1));
  c.set(0, weight - 2 * weight * Conjugate(InputTerm(c, 0)));
  SetLinearGradient(c);
}

void ReciprocalGradGradient(GradientContext& c) {
  c.set(0, Conjugate(GradTerm(c)) * -2 * InputTerm(c, 1) * Conjugate(InputTerm(c, 0)));
  SetLinearGradient(c);
}

void RsqrtGradGradient(GradientContext& c) {
  c.set(0, -1.5 * Conjugate(GradTerm(c)) * InputTerm(c, 1) * Square(Conjugate(InputTerm(c, 0))));
  SetLinearGradient(c);
}

void SqrtGradGradient(GradientContext& c) {
  const Term ratio = GradTerm(c) / InputTerm(c, 0);
  c.set(0, -Conjugate(ratio) * OutputTerm(c));
  c.set(1, 0.5 * ratio);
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
  Unary(ops, "Neg", kArithmeticTypes).Gradient(NegGradient);
  Unary(ops, "Abs", kRealTypes).Gradient(ByRule<AbsRule>);
  Unary(ops, "Sign", kArithmeticTypes).Gradient(ByRule<SignRule>);
  Unary(ops, "Square", kArithmeticTypes).Gradient(ByRule<SquareRule>);
  Unary(ops, "Sqrt", kInexactTypes).Gradient(ByBackwardOp);
  Unary(ops, "Rsqrt", kInexactTypes).Gradient(ByBackwardOp);
  Unary(ops, "Reciprocal", kWideNumberTypes).Gradient(ByBackwardOp);
  Unary(ops, "Inv", kWideNumberTypes).Gradient(ByBackwardOp);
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
  Unary(ops, "Asinh", kInexactTypes).Gradient(ByRule<AsinhRule>);
  Unary(ops, "Acosh", kInexactTypes).Gradient(ByRule<AcoshRule>);
  Unary(ops, "Atanh", kInexactTypes).Gradient(ByRule<AtanhRule>);
  Unary(ops, "Rint", kFloatTypes).NotDifferentiable();
  Unary(ops, "Floor", kFloatTypes).NotDifferentiable();
  Unary(ops, "Ceil", kFloatTypes).NotDifferentiable();
  Unary(ops, "Round", kWideNumberTypes).NotDifferentiable();

  Backward(ops, "TanhGrad").Gradient(TanhGradGradient);
  Backward(ops, "ReciprocalGrad").Gradient(ReciprocalGradGradient);
  Backward(ops, "InvGrad").Gradient(ReciprocalGradGradient);
  Backward(ops, "SigmoidGrad").Gradient(SigmoidGradGradient);
  Backward(ops, "RsqrtGrad").Gradient(RsqrtGradGradient);
  Backward(ops, "SqrtGrad").Gradient(SqrtGradGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
