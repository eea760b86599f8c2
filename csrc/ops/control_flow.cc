// Conditionals and loops in dataflow form. The compiler turns them into guarded and repeated steps,
// so they have no kernels.
#include "graph/control_flow.h"

#include <algorithm>

#include "graph/backward_loop.h"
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
  std::vector<TensorType> contents = c.input_facts(0).contents;
  for (int i = 1; i < c.num_inputs(); ++i) {
    shape = shape.Relax(c.input(i));
    const std::vector<TensorType>& others = c.input_facts(i).contents;
    if (!std::ranges::equal(contents, others, {}, &TensorType::dtype, &TensorType::dtype)) {
      contents.clear();
    }
    for (size_t k = 0; k < contents.size(); ++k) {
      contents[k].shape = contents[k].shape.Relax(others[k].shape);
    }
  }
  c.set_output(0, shape);
  c.set_output_contents(0, std::move(contents));
  c.set_output(1, {});
}

// A loop variable's shape may change, so whoever builds the loop declares it.
void EnterShape(ShapeContext& c) {
  UnchangedShape(c);
  if (!c.attr("is_constant").AsBool()) c.set_output(0, Shape::Unknown());
}

void LoopCondShape(ShapeContext& c) { c.set_output(0, c.input(0).WithRank(0)); }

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
    Output predicate = first->predicate();
    if (auto* loop = dynamic_cast<BackwardLoop*>(g.scope().context)) {
      predicate = loop->Save(predicate, g.scope().prefix);
    }
    const auto sides = SwitchGradients(g, g.raw_grad(), predicate, "cond_grad");
    for (const int i : {0, 1}) g.set(i, sides[i]);
    return;
  }
  for (int i = 0; i < g.num_inputs(); ++i) {
    const Output was_live = g.Op("Equal", {g.output(1), g.Int(i)});
    g.set(i, SwitchGradients(g, g.raw_grad(), was_live)[1]);
  }
}

void PassGradient(GradientContext& g) { g.set(0, g.raw_grad()); }

// Autodiff reverses a loop as a whole, so it asks for this only if it does not know the loop.
void ExitGradient(GradientContext& g) {
  throw InvalidArgument("Cannot differentiate '", g.node()->name(),
                        "', because its loop was put together from raw ops");
}

// The ops that pass a tensor on have one form for values, and one for refs.
void DefineForms(OpRegistry& ops, std::string_view prefix, std::string_view type) {
  const auto add = [&](std::string_view name) -> OpDef& { return ops.Add(StrCat(prefix, name)); };
  const std::string data = StrCat("data: ", type);
  const std::string output = StrCat("output: ", type);
  add("Switch")
      .Input(data)
      .Input("pred: bool")
      .Output(StrCat("output_false: ", type))
      .Output(StrCat("output_true: ", type))
      .Attr("T: type")
      .Infer(SwitchShape)
      .Gradient(SwitchGradient);
  add("Merge")
      .Input(prefix.empty() ? "inputs: N * T" : "inputs: Ref(N * T)")
      .Output(output)
      .Output("value_index: int32")
      .Attr("T: type")
      .Attr("N: int >= 1")
      .Infer(MergeShape)
      .Gradient(MergeGradient);
  add("Enter")
      .Input(data)
      .Output(output)
      .Attr("T: type")
      .Attr("frame_name: string")
      .Attr("is_constant: bool = false")
      .Attr("parallel_iterations: int = 10")
      .Infer(EnterShape)
      .Gradient(PassGradient);
  add("NextIteration")
      .Input(data)
      .Output(output)
      .Attr("T: type")
      .Infer(UnchangedShape)
      .Gradient(PassGradient);
  add("Exit")
      .Input(data)
      .Output(output)
      .Attr("T: type")
      .Infer(UnchangedShape)
      .Gradient(ExitGradient);
}

void DefineOps(OpRegistry& ops) {
  DefineForms(ops, "", "T");
  DefineForms(ops, "Ref", "Ref(T)");
  ops.Add("RefIdentity")
      .Input("input: Ref(T)")
      .Output("output: Ref(T)")
      .Attr("T: type")
      .Infer(UnchangedShape)
      .Gradient(PassGradient);
  ops.Add("LoopCond")
      .Input("input: bool")
      .Output("output: bool")
      .Infer(LoopCondShape)
      .NotDifferentiable();
  // A NoOp that runs even if what it waits for lies on a branch that was not taken.
  ops.Add("ControlTrigger").NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
