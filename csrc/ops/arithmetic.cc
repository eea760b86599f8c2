// Elementwise arithmetic on two or more operands.
#include <string_view>
#include <vector>

#include "graph/expansion.h"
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

void MulNoNanGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c);
  c.set(0, unbroadcast(0, Call("MulNoNan", {GradTerm(c), Conjugate(InputTerm(c, 1))})));
  c.set(1, unbroadcast(1, Call("MulNoNan", {Conjugate(InputTerm(c, 0)), GradTerm(c)})));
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

// Xlogy and Xdivy compute x f(y), or zero where x is zero. Their slope in x counts as zero there.
void SetGuardedGradients(GradientContext& c, const Term& y_slope) {
  const Unbroadcaster unbroadcast(c);
  const Term x = InputTerm(c, 0);
  const Term y = InputTerm(c, 1);
  const Term is_nonzero(c, CastTo(c, Call("NotEqual", {x, x.Constant(0)}), x.dtype()));
  c.set(0, unbroadcast(0, GradTerm(c) * Conjugate(Call(c.node()->type(), {is_nonzero, y}))));
  c.set(1, unbroadcast(1, GradTerm(c) * Conjugate(y_slope)));
}

void XlogyGradient(GradientContext& c) {
  SetGuardedGradients(c, Call("Xdivy", {InputTerm(c, 0), InputTerm(c, 1)}));
}

void XdivyGradient(GradientContext& c) {
  SetGuardedGradients(c, Call("Xdivy", {-InputTerm(c, 0), Call("Square", {InputTerm(c, 1)})}));
}

void Atan2Gradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c);
  const Term y = InputTerm(c, 0);
  const Term x = InputTerm(c, 1);
  const Term scale = GradTerm(c) / (Call("Square", {x}) + Call("Square", {y}));
  c.set(0, unbroadcast(0, x * scale));
  c.set(1, unbroadcast(1, -y * scale));
}

void NextAfterGradient(GradientContext& c) {
  c.set(0, Unbroadcaster(c)(0, GradTerm(c)));
  c.set(1, ZerosLike(c, c.input(1)));
}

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

void ExpandXlogy(ExpansionContext& c) {
  c.set(0, c.Op("MulNoNan", {c.Op("Log", {c.input(1)}), c.input(0)}));
}

void AccumulateShape(ShapeContext& c) {
  Shape shape = c.attr("shape").AsShape();
  for (int i = 0; i < c.num_inputs(); ++i) shape = shape.Merge(c.input(i));
  c.set_output(0, shape);
}

void ExpandAccumulate(ExpansionContext& c) {
  std::vector<Output> terms(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) terms[i] = c.input(i);
  c.set(0, c.Op("AddN", terms));
}

void ClipShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (const int bound : {1, 2}) {
    if (!c.input(bound).is_scalar()) shape = shape.Merge(c.input(bound));
  }
  c.set_output(0, shape);
}

void ExpandClip(ExpansionContext& c) {
  c.set(0, c.Op("Maximum", {c.Op("Minimum", {c.input(0), c.input(2)}), c.input(1)}));
}

OpDef& Summation(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("inputs: N * T")
      .Output("sum: T")
      .Attr("N: int >= 1")
      .TypeAttr("T", kNumberTypes)
      .Gradient(AddNGradient);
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
  Binary(ops, "FloorMod", kRealTypes).Gradient(FloorModGradient);
  Binary(ops, "TruncateDiv", kArithmeticTypes).NotDifferentiable();
  Binary(ops, "TruncateMod", kRealTypes);
  Binary(ops, "Mod", kRealTypes);
  Binary(ops, "Pow", kArithmeticTypes).Gradient(PowGradient);
  Binary(ops, "Maximum", kRealTypes).Gradient(MaximumGradient);
  Binary(ops, "Minimum", kRealTypes).Gradient(MinimumGradient);
  Binary(ops, "SquaredDifference", kArithmeticTypes).Gradient(SquaredDifferenceGradient);
  Binary(ops, "MulNoNan", kInexactTypes).Gradient(MulNoNanGradient);
  Binary(ops, "Xlogy", kInexactTypes).Expand(ExpandXlogy).Gradient(XlogyGradient);
  Binary(ops, "Xdivy", kInexactTypes).Gradient(XdivyGradient);
  Binary(ops, "Atan2", kFloatTypes, "y", "x").Gradient(Atan2Gradient);
  Binary(ops, "NextAfter", {DType::kFloat32, DType::kFloat64}, "x1", "x2", "output")
      .Gradient(NextAfterGradient);
  Summation(ops, "AddN").Is(Trait::kElementwise).Infer(MergedShape);
  Summation(ops, "AccumulateNV2")
      .Attr("shape: shape")
      .Infer(AccumulateShape)
      .Expand(ExpandAccumulate);
  ops.Add("ClipByValue")
      .Input("t: T")
      .Input("clip_value_min: T")
      .Input("clip_value_max: T")
      .Output("output: T")
      .TypeAttr("T", kRealTypes)
      .Infer(ClipShape)
      .Expand(ExpandClip);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
