// Checks that stop a run, and ops that report on one.
#include "graph/gradient_context.h"
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void AssertShape(ShapeContext& c) {
  if (c.input(0).is_known() && c.input(0).num_elements() != 1) {
    throw InvalidArgument("The condition must be a scalar, but has shape ", c.input(0));
  }
}

void CheckNumericsGradient(GradientContext& c) {
  const std::string message = StrCat("In the gradient of: ", c.attr("message").AsString());
  c.set(0, c.Op("CheckNumerics", {c.grad()}, {{"message", message}}));
}

void DefineReports(OpRegistry& ops) {
  ops.Add("Print")
      .Input("input: T")
      .Input("data: U")
      .Output("output: T")
      .Attr("T: type")
      .Attr("U: list(type) >= 0")
      .Attr("message: string = ''")
      .Attr("first_n: int = -1")
      .Attr("summarize: int = 3")
      .Is(Trait::kStateful)
      .Infer(UnchangedShape)
      .Gradient([](GradientContext& c) { c.set(0, c.raw_grad()); });
  ops.Add("PrintV2")
      .Input("input: string")
      .Attr("output_stream: string = 'stderr'")
      .Attr("end: string = '\n'")
      .Is(Trait::kStateful)
      .Infer([](ShapeContext& c) { c.input(0).WithRank(0); })
      .NotDifferentiable();
  ops.Add("Timestamp")
      .Output("ts: double")
      .Is(Trait::kStateful)
      .Infer(ScalarShapes)
      .NotDifferentiable();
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
  ops.Add("CheckNumerics")
      .Input("tensor: T")
      .Output("output: T")
      .TypeAttr("T", kFloatTypes)
      .Attr("message: string")
      .Is(Trait::kStateful)
      .Infer(UnchangedShape)
      .Gradient(CheckNumericsGradient);
  DefineReports(ops);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
