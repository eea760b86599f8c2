// Elementwise arithmetic on two or more operands.
#include <array>
#include <cstdint>
#include <string_view>

#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/math_types.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// The axes of `result` along which `operand` was repeated. Both shapes are known.
Dims RepeatedAxes(const Shape& operand, const Shape& result) {
  const int added = result.rank() - operand.rank();
  Dims axes;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (axis < added || operand.dim(axis - added) != result.dim(axis)) axes.push_back(axis);
  }
  return axes;
}

// What a gradient makes of operands whose shapes are known. The values are the same either way:
// the choice reproduces TensorFlow's nodes, op by op.
enum class KnownShapes : uint8_t {
  kIgnore,
  // Constant axes, and no sum for an operand that has the gradient's shape.
  kUse,
  // The same, and no nodes at all when nothing was broadcast.
  kUseAndSkipEqual,
};

// Sums the gradient of a binary op's result back to the shape of either operand.
class Unbroadcaster {
 public:
  Unbroadcaster(const GradientContext& c, KnownShapes policy) : c_(c) {
    const Shape& x = c.input(0).shape();
    const Shape& y = c.input(1).shape();
    if (policy == KnownShapes::kIgnore || c.raw_grad().is_sparse()) {
      FindAxesAtRunTime(ShapeOf(c, c.input(0)), ShapeOf(c, c.input(1)));
    } else if (!x.is_known() || !y.is_known()) {
      FindAxesAtRunTime(c.Op("Shape", {c.input(0)}), c.Op("Shape", {c.input(1)}));
    } else {
      const bool skip = policy == KnownShapes::kUseAndSkipEqual && x == y && x == c.grad().shape();
      // Nothing uses these three nodes, but they count towards later seeds.
      if (!skip && c.graph().IsFirstUse(StrCat("broadcast ", x, y))) {
        c.AddNode("BroadcastGradientArgs", {c.Ints(x.dims()), c.Ints(y.dims())});
      }
    }
  }

  Term operator()(int operand, const Term& gradient) const {
    if (axes_ != nullptr) return SumToShape(gradient, axes_->output(operand), shapes_.at(operand));
    const Shape& shape = c_.input(operand).shape();
    if (shape == c_.grad().shape()) return gradient;
    const Dims axes = RepeatedAxes(shape, shape.Broadcast(c_.input(1 - operand).shape()));
    return SumToShape(gradient, c_.Ints(axes), c_.Ints(shape.dims()));
  }

 private:
  void FindAxesAtRunTime(Output x_shape, Output y_shape) {
    shapes_ = {x_shape, y_shape};
    axes_ = c_.AddNode("BroadcastGradientArgs", {x_shape, y_shape});
  }

  const GradientContext& c_;
  std::array<Output, 2> shapes_;
  Node* axes_ = nullptr;
};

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
  const Unbroadcaster unbroadcast(c, KnownShapes::kIgnore);
  const Term x = Conjugate(InputTerm(c, 0));
  const Term y = Conjugate(InputTerm(c, 1));
  c.set(0, unbroadcast(0, Call(divide, {GradTerm(c), y})));
  c.set(1, unbroadcast(1, GradTerm(c) * Call(divide, {Call(divide, {-x, y}), y})));
}

void DivGradient(GradientContext& c) { QuotientGradient(c, "RealDiv"); }
void DivNoNanGradient(GradientContext& c) { QuotientGradient(c, "DivNoNan"); }

void FloorModGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kIgnore);
  c.set(0, unbroadcast(0, GradTerm(c)));
  c.set(1, unbroadcast(1, GradTerm(c) * -Call("FloorDiv", {InputTerm(c, 0), InputTerm(c, 1)})));
}

void PowGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kUse);
  const Term x = Conjugate(InputTerm(c, 0));
  const Term y = Conjugate(InputTerm(c, 1));
  c.set(0, unbroadcast(0, GradTerm(c) * y * Call("Pow", {x, y - 1})));
  // The logarithm of a base that is not positive counts as zero. It is never taken, so that no NaN
  // reaches a second derivative.
  const Term is_positive = Call("Greater", {x, x.Constant(0)});
  const Term safe_x = Call("Select", {is_positive, x, {c, OnesLike(c, x)}});
  const Term log_x = Call("Select", {is_positive, Call("Log", {safe_x}), {c, ZerosLike(c, x)}});
  c.set(1, unbroadcast(1, GradTerm(c) * Conjugate(OutputTerm(c)) * log_x));
}

// A tie goes to the first operand.
void ExtremumGradient(GradientContext& c, std::string_view first_wins) {
  const Unbroadcaster unbroadcast(c, KnownShapes::kIgnore);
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
  const Term dx = 2 * GradTerm(c) * Conjugate(InputTerm(c, 0) - InputTerm(c, 1));
  c.set(0, unbroadcast(0, dx));
  c.set(1, -unbroadcast(1, dx));
}

void AddNGradient(GradientContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set(i, c.raw_grad());
}

OpDef& Binary(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Input("y: T")
      .Output("z: T")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape);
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
