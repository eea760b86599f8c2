// Checks that stop a run.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void AssertShape(ShapeContext& c) {
  if (c.input(0).is_known() && c.input(0).num_elements() != 1) {
    throw InvalidArgument("The condition must be a scalar, but has shape ", c.input(0));
  }
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Assert")
      .Input("condition: bool")
      .Input("data: T")
      .Attr("T: list(type) >= 1")
      .Attr("summarize: int = 3")
      .Is(Trait::kStateful)
      .Infer(AssertShape)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
