#include "ops/elementwise_support.h"

#include "graph/idioms.h"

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

}  // namespace

OpDef& Unary(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Output("y: T")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape);
}

OpDef& Binary(OpRegistry& ops, std::string_view name, DTypeSet types, std::string_view first,
              std::string_view second, std::string_view result) {
  return ops.Add(name)
      .Input(StrCat(first, ": T"))
      .Input(StrCat(second, ": T"))
      .Output(StrCat(result, ": T"))
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape);
}

void ScalarOrMergedShape(ShapeContext& c) {
  Shape merged = Shape::Unknown();
  bool all_are_scalars = true;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (c.input(i).is_scalar()) continue;
    merged = merged.Merge(c.input(i));
    all_are_scalars = false;
  }
  c.set_output(0, all_are_scalars ? Shape() : merged);
}

Unbroadcaster::Unbroadcaster(const GradientContext& c, KnownShapes policy) : c_(c) {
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

Term Unbroadcaster::operator()(int operand, const Term& gradient) const {
  if (axes_ != nullptr) return SumToShape(gradient, axes_->output(operand), shapes_.at(operand));
  const Shape& shape = c_.input(operand).shape();
  if (shape == c_.grad().shape()) return gradient;
  const Dims axes = RepeatedAxes(shape, shape.Broadcast(c_.input(1 - operand).shape()));
  return SumToShape(gradient, c_.Ints(axes), c_.Ints(shape.dims()));
}

void Unbroadcaster::FindAxesAtRunTime(Output x_shape, Output y_shape) {
  shapes_ = {x_shape, y_shape};
  axes_ = c_.AddNode("BroadcastGradientArgs", {x_shape, y_shape});
}

}  // namespace headrace
