// Variables of the ref and the resource kind.
#include "graph/gradient_context.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

void VariableShape(ShapeContext& c) { c.set_output(0, c.attr("shape").AsShape()); }

// The first version of the op could not tell a scalar from an unknown shape.
void OldVariableShape(ShapeContext& c) {
  if (!c.attr("shape").AsShape().is_scalar()) VariableShape(c);
}

void CounterShape(ShapeContext& c) { c.set_output(0, c.variable_shape(0).WithRank(0)); }

void HandleShape(ShapeContext& c) {
  c.set_output(0, {});
  c.set_output_contents(0, {{c.attr("dtype").AsType(), c.attr("shape").AsShape()}});
}

void AssignShape(ShapeContext& c) {
  const bool validate = c.attr("validate_shape").AsBool();
  c.set_output(0, validate ? c.input(0).Merge(c.input(1)) : c.input(1));
}

// The shape of a resource variable that the op takes to be of its attribute `dtype`.
Shape TypedVariableShape(const ShapeContext& c) {
  const ValueFacts& facts = c.input_facts(0);
  const DType expected = c.attr("dtype").AsType();
  const DType actual = facts.contents.empty() ? facts.dtype : facts.contents.front().dtype;
  if (actual != DType::kResource && actual != expected) {
    throw InvalidArgument("Trying to use a variable of dtype ", actual, " as ", expected);
  }
  return c.variable_shape(0);
}

void ReadShape(ShapeContext& c) { c.set_output(0, TypedVariableShape(c)); }

void WriteShape(ShapeContext& c) { TypedVariableShape(c).Merge(c.input(1)); }

void ReadGradient(GradientContext& g) { g.set(0, g.raw_grad()); }

OpDef& AddRefVariable(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Output("ref: Ref(dtype)")
      .Attr("shape: shape")
      .Attr("dtype: type")
      .Is(Trait::kVariable)
      .Is(Trait::kStateful)
      .NotDifferentiable();
}

void AddCounter(OpRegistry& ops, std::string_view name, std::string_view variable) {
  ops.Add(name)
      .Input(variable, InputUse::kUpdateVariable)
      .Output("output: T")
      .Attr("limit: int")
      .TypeAttr("T", kIndexTypes)
      .Infer(CounterShape)
      .NotDifferentiable();
}

void DefineRefOps(OpRegistry& ops) {
  for (const bool is_old : {false, true}) {
    AddRefVariable(ops, is_old ? "Variable" : "VariableV2")
        .Attr("container: string = ''")
        .Attr("shared_name: string = ''")
        .Infer(is_old ? OldVariableShape : VariableShape);
  }
  AddRefVariable(ops, "TemporaryVariable").Attr("var_name: string = ''").Infer(VariableShape);
  ops.Add("DestroyTemporaryVariable")
      .Input("ref: Ref(T)", InputUse::kAssignVariable)
      .Output("value: T")
      .Attr("T: type")
      .Attr("var_name: string")
      .Infer(UnchangedShape)
      .NotDifferentiable();
  AddCounter(ops, "CountUpTo", "ref: Ref(T)");
  ops.Add("Assign")
      .Input("ref: Ref(T)", InputUse::kAssignVariable)
      .Input("value: T")
      .Output("output_ref: Ref(T)")
      .Attr("T: type")
      .Attr("validate_shape: bool = true")
      .Attr("use_locking: bool = true")
      .Infer(AssignShape)
      .NotDifferentiable();
  for (const char* name : {"AssignAdd", "AssignSub"}) {
    ops.Add(name)
        .Input("ref: Ref(T)", InputUse::kUpdateVariable)
        .Input("value: T")
        .Output("output_ref: Ref(T)")
        .TypeAttr("T", kNumberTypes)
        .Attr("use_locking: bool = false")
        .Infer(MergedShape)
        .NotDifferentiable();
  }
  ops.Add("IsVariableInitialized")
      .Input("ref: Ref(dtype)", InputUse::kReadVariable)
      .Output("is_initialized: bool")
      .Attr("dtype: type")
      .Is(Trait::kAcceptsAbsent)
      .Infer(ScalarShapes)
      .NotDifferentiable();
}

void DefineResourceOps(OpRegistry& ops) {
  ops.Add("VarHandleOp")
      .Output("resource: resource")
      .Attr("container: string = ''")
      .Attr("shared_name: string = ''")
      .Attr("dtype: type")
      .Attr("shape: shape")
      .Is(Trait::kVariable)
      .Is(Trait::kStateful)
      .Infer(HandleShape)
      .NotDifferentiable();
  ops.Add("ReadVariableOp")
      .Input("resource: resource", InputUse::kReadVariable)
      .Output("value: dtype")
      .Attr("dtype: type")
      .Is(Trait::kView)
      .Infer(ReadShape)
      .Gradient(ReadGradient);
  ops.Add("AssignVariableOp")
      .Input("resource: resource", InputUse::kAssignVariable)
      .Input("value: dtype")
      .Attr("dtype: type")
      .Infer(WriteShape)
      .NotDifferentiable();
  for (const char* name : {"AssignAddVariableOp", "AssignSubVariableOp"}) {
    ops.Add(name)
        .Input("resource: resource", InputUse::kUpdateVariable)
        .Input("value: dtype")
        .Attr("dtype: type")
        .Infer(WriteShape)
        .NotDifferentiable();
  }
  AddCounter(ops, "ResourceCountUpTo", "resource: resource");
  ops.Add("DestroyResourceOp")
      .Input("resource: resource", InputUse::kAssignVariable)
      .Attr("ignore_lookup_error: bool = true")
      .Infer(ScalarShapes)
      .NotDifferentiable();
  ops.Add("VarIsInitializedOp")
      .Input("resource: resource", InputUse::kReadVariable)
      .Output("is_initialized: bool")
      .Is(Trait::kAcceptsAbsent)
      .Infer(ScalarShapes)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  DefineRefOps(ops);
  DefineResourceOps(ops);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
