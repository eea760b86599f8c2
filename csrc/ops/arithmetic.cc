// Elementwise arithmetic on two or more operands.
#include <string_view>

#include "graph/idioms.h"
#include "ops/elementwise_support.h"
#include "ops/math_types.h"

namespace headrace {
namespace {

void AddGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kUseAndSkipEqual);
  c.set(0, unbroadcast(0, GradTerm(c)));
  c.set(1, unbroadcast(1, GradTerm(c)));
}

void SubGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kUseAndSkipEqual);
  c.set(0, unbroadcast(0, GradTerm(c)));
  c.set(1, unbroadcast(1, -GradTerm(c)));
}

void MulGradient(GradientContext& c) {
  const Term dz = GradTerm(c);
  const Unbroadcaster unbroadcast(
      c, dz.dtype() == DType::kFloat32 ? KnownShapes::kUseAndSkipEqual : KnownShapes::kUse);
  c.set(0, unbroadcast(0, dz * Conjugate(InputTerm(c, 1))));
  c.set(1, unbroadcast(1, Conjugate(InputTerm(c, 0)) * dz));
}

void QuotientGradient(GradientContext& c, std::string_view divide) {
  const Unbroadcaster unbroadcast(c);
  const Term x = Conjugate(InputTerm(c, 0));
  const Term y = Conjugate(InputTerm(c, 1));
  c.set(0, unbroadcast(0, Call(divide, {GradTerm(c), y})));
  c.set(1, unbroadcast(1, GradTerm(c) * Call(divide, {Call(divide, {-x, y}), y})));
}

void DivGradient(GradientContext& c) { QuotientGradient(c, "RealDiv"); }
void DivNoNanGradient(GradientContext& c) { QuotientGradient(c, "DivNoNan"); }

void FloorModGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c);
  c.set(0, unbroadcast(0, GradTerm(c)));
  c.set(1, unbroadcast(1, GradTerm(c) * -Call("FloorDiv", {InputTerm(c, 0), InputTerm(c, 1)})));
}

void PowGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kUse);
  const Term x = Conjugate(InputTerm(c, 0));
  const Term y = Conjugate(InputTerm(c, 1));
  c.set(0, unbroadcast(0, GradTerm(c) * y * Call("Pow", {x, y - 1})));
  // A logarithm that does not exist counts as zero. It is never taken, so that no NaN reaches a
  // second derivative.
  const Term has_log =
      Call(kComplexTypes.contains(x.dtype()) ? "NotEqual" : "Greater", {x, x.Constant(0)});
  const Term safe_x = Call("Select", {has_log, x, {c, OnesLike(c, x)}});
  const Term log_x = Call("Select", {has_log, Call("Log", {safe_x}), {c, ZerosLike(c, x)}});
  c.set(1, unbroadcast(1, GradTerm(c) * Conjugate(OutputTerm(c)) * log_x));
}

// A tie goes to the first operand.
void ExtremumGradient(GradientContext& c, std::string_view first_wins) {
  const Unbroadcaster unbroadcast(c);
  const Term dz = GradTerm(c);
  const Term zeros = ZerosOfShape(dz);
  const Term is_first = Call(first_wins, {InputTerm(c, 0), InputTerm(c, 1)});
  c.set(0, unbroadcast(0, Call("Select", {is_first, dz, zeros})));
  c.set(1, unbroadcast(1, Call("Select", {is_first, zeros, dz})));
}

void MaximumGradient(GradientContext& c) { ExtremumGradient(c, "GreaterEqual"); }
void MinimumGradient(GradientContext& c) { ExtremumGradient(c, "LessEqual"); }

void SquaredDifferenceGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kUseAndSkipEqual);
  const Term dx = 2 * GradTerm(c) * (InputTerm(c, 0) - InputTerm(c, 1));
  c.set(0, unbroadcast(0, dx));
  c.set(1, -unbroadcast(1, dx));
}

void AddNGradient(GradientContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set(i, c.raw_grad());
}

void DefineOps(OpRegistry& ops) {
  Binary(ops, "Add", kArithmeticTypes | DTypeSet{DType::kString}).Gradient(AddGradient);
  Binary(ops, "AddV2", kArithmeticTypes).Gradient(AddGradient);
  Binary(ops, "Sub", kArithmeticTypes).Gradient(SubGradient);
  Binary(ops, "Mul", kArithmeticTypes).Gradient(MulGradient);
  Binary(ops, "Div", kArithmeticTypes).Gradient(DivGradient);
  Binary(ops, "RealDiv", kArithmeticTypes).Gradient(DivGradient);
  Binary(ops, "DivNoNan", kInexactTypes).Gradient(DivNoNanGradient);
  Binary(ops, "FloorDiv", kArithmeticTypes).NotDifferentiable();
  Binary(ops, "FloorMod", kWideRealTypes).Gradient(FloorModGradient);
  Binary(ops, "Pow", kWideNumberTypes).Gradient(PowGradient);
  Binary(ops, "Maximum", kWideRealTypes).Gradient(MaximumGradient);
  Binary(ops, "Minimum", kWideRealTypes).Gradient(MinimumGradient);
  Binary(ops, "SquaredDifference", kWideNumberTypes).Gradient(SquaredDifferenceGradient);
  ops.Add("AddN")
      .Input("inputs: N * T")
      .Output("sum: T")
      .Attr("N: int >= 1")
      .TypeAttr("T", kNumberTypes)
      .Is(Trait::kElementwise)
      .Infer(MergedShape)
      .Gradient(AddNGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
