// Stacks, on which a loop keeps the values that its gradient needs. One lasts for a run at most.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void CheckHandle(ShapeContext& c) { c.input(0).Merge({2}); }

void StackShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  c.set_output(0, {2});
}

void PushShape(ShapeContext& c) {
  CheckHandle(c);
  c.set_output(0, c.input(1));
}

OpDef& AddStackOp(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return ops.Add(name).Is(Trait::kStateful).Infer(shape).NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  AddStackOp(ops, "StackV2", StackShape)
      .Input("max_size: int32")
      .Output("handle: resource")
      .Attr("elem_type: type")
      .Attr("stack_name: string = ''");
  AddStackOp(ops, "StackPushV2", PushShape)
      .Input("handle: resource")
      .Input("elem: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("swap_memory: bool = false");
  AddStackOp(ops, "StackPopV2", CheckHandle)
      .Input("handle: resource")
      .Output("elem: elem_type")
      .Attr("elem_type: type");
  AddStackOp(ops, "StackCloseV2", CheckHandle).Input("handle: resource");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
