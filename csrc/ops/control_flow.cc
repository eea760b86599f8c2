// Conditionals in dataflow form. The compiler turns them into guarded steps, so they have no
// kernels.
#include "graph/control_flow.h"

#include "graph/gradient_values.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

void SwitchShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  for (const int i : {0, 1}) {
    c.set_output(i, c.input(0));
    c.set_output_contents(i, c.input_facts(0).contents);
  }
}

void MergeShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = shape.Relax(c.input(i));
  c.set_output(0, shape);
  c.set_output(1, {});
}

void SwitchGradient(GradientContext& g) {
  std::vector<GradientValue> sides = {g.raw_grad(0), g.raw_grad(1)};
  if (!sides[0] || !sides[1]) return;  // the data is of a type that has no gradient
  // In a conditional only one side's gradient is ever live. Elsewhere, both may be.
  if (CondContext::Of(g.node()) == nullptr) {
    for (const int i : {0, 1}) sides[i] = SwitchGradients(g, sides[i], g.input(1))[i];
  }
  g.set(0, MergeGradients(g, std::move(sides)));
}

void MergeGradient(GradientContext& g) {
  if (!g.raw_grad()) return;
  const CondContext* first = CondContext::Of(g.input(0).node);
  const bool ends_conditional = first != nullptr && !first->branch() && g.num_inputs() == 2 &&
                                first->outer() == g.node()->context();
  if (ends_conditional) {
    const auto sides = SwitchGradients(g, g.raw_grad(), first->predicate(), "cond_grad");
    for (const int i : {0, 1}) g.set(i, sides[i]);
    return;
  }
  for (int i = 0; i < g.num_inputs(); ++i) {
    const Output was_live = g.Op("Equal", {g.output(1), g.Int(i)});
    g.set(i, SwitchGradients(g, g.raw_grad(), was_live)[1]);
  }
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Switch")
      .Input("data: T")
      .Input("pred: bool")
      .Output("output_false: T")
      .Output("output_true: T")
      .Attr("T: type")
      .Infer(SwitchShape)
      .Gradient(SwitchGradient);
  ops.Add("RefSwitch")
      .Input("data: Ref(T)")
      .Input("pred: bool")
      .Output("output_false: Ref(T)")
      .Output("output_true: Ref(T)")
      .Attr("T: type")
      .Infer(SwitchShape)
      .Gradient(SwitchGradient);
  ops.Add("Merge")
      .Input("inputs: N * T")
      .Output("output: T")
      .Output("value_index: int32")
      .Attr("T: type")
      .Attr("N: int >= 1")
      .Infer(MergeShape)
      .Gradient(MergeGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
