// Where values enter a graph, and the ops that only pass them on.
#include "graph/gradient_context.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

void ConstShape(ShapeContext& c) {
  const Tensor& value = c.attr("value").AsTensor();
  if (value.dtype() != c.attr("dtype").AsType()) {
    throw InvalidArgument("Type mismatch between value (", value.dtype(), ") and dtype (",
                          c.attr("dtype").AsType(), ")");
  }
  c.set_output(0, value.shape());
}

void DeclaredShape(ShapeContext& c) { c.set_output(0, c.attr("shape").AsShape()); }

void DefaultShape(ShapeContext& c) {
  c.attr("shape").AsShape().Merge(c.input(0));
  DeclaredShape(c);
}

void PassGradient(GradientContext& g) { g.set(0, g.raw_grad()); }

OpDef& AddPlaceholder(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Output("output: dtype")
      .Attr("dtype: type")
      .Is(Trait::kMustBeFed)
      .Is(Trait::kFeedPoint)
      .Infer(DeclaredShape)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  ops.Add("NoOp").NotDifferentiable();
  ops.Add("Const")
      .Output("output: dtype")
      .Attr("value: tensor")
      .Attr("dtype: type")
      .Is(Trait::kConstant)
      .Is(Trait::kStaticValue)
      .Infer(ConstShape)
      .NotDifferentiable();
  AddPlaceholder(ops, "Placeholder").Attr("shape: shape = unknown");
  AddPlaceholder(ops, "PlaceholderV2").Attr("shape: shape");
  ops.Add("PlaceholderWithDefault")
      .Input("input: dtype")
      .Output("output: dtype")
      .Attr("dtype: type")
      .Attr("shape: shape")
      .Is(Trait::kView)
      .Is(Trait::kFeedPoint)
      .Infer(DefaultShape)
      .Gradient(PassGradient);
  ops.Add("Identity")
      .Input("input: T")
      .Output("output: T")
      .Attr("T: type")
      .Is(Trait::kView)
      .Infer(UnchangedShape)
      .Gradient(PassGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
