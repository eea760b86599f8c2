#include "graph/while_loop.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace headrace {
namespace {

WhileContext* LoopAround(const WhileContext* loop) { return LoopOf(loop->outer()); }

bool Fits(const Shape& shape, const Shape& invariant) {
  return invariant.Relax(shape) == invariant;
}

void CheckNextValue(const LoopVariable& variable, Output next) {
  const Output initial = variable.enter->inputs()[0];
  const Output current = variable.in_condition();
  if ((IsRef(current.dtype()) ? next.dtype() : BaseType(next.dtype())) != current.dtype()) {
    throw InvalidArgument("The loop variable that starts as ", initial.name(), " has type ",
                          current.dtype(), ", but the body returns ", next.dtype(), " for it");
  }
  if (!Fits(next.shape(), current.shape())) {
    throw InvalidArgument("The loop variable that starts as ", initial.name(), " has shape ",
                          current.shape(), ", but the body returns shape ", next.shape(),
                          " for it. If its shape changes, say so in `shape_invariants`");
  }
}

}  // namespace

bool IsConstantEnter(const Node* node) {
  return IsFormOf(node, "Enter") && node->attr("is_constant").AsBool();
}

WhileContext* WhileContext::Add(const Builder& b, LoopOptions options) {
  auto loop =
      std::make_unique<WhileContext>(b, AsNested(b.scope().context), "while_context", options);
  return LoopOf(b.graph().AddContext(std::move(loop)));
}

WhileContext::WhileContext(const Builder& b, NestedContext* outer, std::string_view name,
                           LoopOptions options)
    : NestedContext(outer, this),
      frame_name_(b.graph().UniqueName(StrCat(b.scope().prefix, name))),
      device_(b.scope().device),
      origin_(b.scope().origin),
      options_(options) {}

WhileContext::WhileContext(NestedContext* outer, std::string frame_name, LoopOptions options)
    : NestedContext(outer, this),
      frame_name_(std::move(frame_name)),
      options_(options),
      is_imported_(true) {}

void WhileContext::Restore(LoopParts parts) {
  variables_ = std::move(parts.variables);
  condition_ = parts.condition;
  pops_ = parts.pops;
  for (Node* enter : parts.constants) admitted_.emplace(enter->inputs()[0], enter->output(0));
  for (const LoopVariable& variable : variables_) {
    if (variable.fork == nullptr) continue;
    for (const Use& use : variable.fork->consumers(1)) {
      const bool waits = !use.node->control_inputs().empty();
      if (pivot_ == nullptr && IsFormOf(use.node, "Identity") && !waits) pivot_ = use.node;
    }
  }
}

void WhileContext::Complete(const Builder& b) {
  if (!is_imported_) return;
  if (!condition_ || variables_.empty()) {
    throw InvalidArgument("The loop '", frame_name_, "' lacks a condition or a variable");
  }
  const Builder border = Inside(b).OnBorderOf(this);
  for (LoopVariable& variable : variables_) {
    if (variable.fork == nullptr) {
      variable.fork = AddSwitch(border, variable.in_condition(), condition_)[0].node;
    }
    if (variable.exit == nullptr) Exit(b, variable);
  }
  if (pivot_ == nullptr) pivot_ = border.AddNode("Identity", {variables_[0].in_body()});
}

const LoopVariable* WhileContext::VariableOf(const Node* node) const {
  const auto found = std::ranges::find_if(variables_, [node](const LoopVariable& variable) {
    return node == variable.merge || node == variable.fork || node == variable.exit;
  });
  return found == variables_.end() ? nullptr : &*found;
}

Output WhileContext::DeclareVariable(const Builder& b, Output initial, const Shape& invariant) {
  if (!Fits(initial.shape(), invariant)) {
    throw InvalidArgument("The loop variable ", initial.name(), " starts with shape ",
                          initial.shape(), ", which does not fit its invariant ", invariant);
  }
  if (const WhileContext* source = Of(initial.node)) source->CheckVisible(initial.node, outer());
  if (outer() != nullptr) initial = outer()->Admit(b.graph(), initial, b.scope().prefix);
  const LoopVariable& variable = AddVariable(b, Enter(b, initial, invariant, {}));
  if (pivot_ == nullptr) pivot_ = variable.merge;
  return variable.in_condition();
}

std::vector<Output> WhileContext::BeginBody(const Builder& b, Output condition) {
  if (variables_.empty()) throw InvalidArgument("A loop needs at least one variable");
  SetCondition(b, condition);
  std::vector<Output> values;
  values.reserve(variables_.size());
  for (const LoopVariable& variable : variables_) {
    values.push_back(Inside(b).Op(FormFor("Identity", variable.in_body()), {variable.in_body()}));
  }
  pivot_ = values[0].node;
  return values;
}

std::vector<Output> WhileContext::EndBody(const Builder& b, std::span<const Output> next_values) {
  if (!condition_) throw InvalidArgument("The loop has no condition");
  for (size_t i = 0; i < variables_.size(); ++i) {
    CheckNextValue(variables_[i], next_values[i]);
    Continue(b, variables_[i], next_values[i]);
  }
  std::vector<Output> results;
  results.reserve(variables_.size());
  for (LoopVariable& variable : variables_) results.push_back(Exit(b, variable));
  return results;
}

Output WhileContext::AddEnter(const Builder& b, Output value, bool is_constant,
                              std::string_view name) {
  const Builder placed = IsRef(value.dtype()) ? Beside(b, value.node) : b;
  return placed.OnBorderOf(this).Op(FormFor("Enter", value), {value},
                                    {{"frame_name", frame_name_},
                                     {"is_constant", is_constant},
                                     {"parallel_iterations", options_.parallel_iterations}},
                                    name);
}

Output WhileContext::Enter(const Builder& b, Output initial, const Shape& invariant,
                           std::string_view name) {
  std::vector<Node*> awaited = b.scope().control_inputs;
  if (WhileContext* around = LoopAround(this)) {
    around->AwaitOutsiders(awaited);
    initial = around->Admit(b.graph(), initial, b.scope().prefix);
    // A constant is there even when the outer loop ends, and would start this one once too often.
    if (IsConstantEnter(initial.node)) awaited.push_back(around->pivot_);
  }
  const Output entered = AddEnter(b.WithoutControlInputs().After(awaited), initial, false, name);
  b.graph().RefineShape(entered, invariant);
  return entered;
}

LoopVariable& WhileContext::AddVariable(const Builder& b, Output entered) {
  // The second input stands in for the back edge.
  const Builder border = Inside(b).OnBorderOf(this);
  Node* merge = border.AddNode(FormFor("Merge", entered), {entered, entered}, {}, "Merge");
  LoopVariable& variable = variables_.emplace_back(LoopVariable{entered.node, merge});
  if (condition_) variable.fork = AddSwitch(Inside(b), merge->output(0), condition_)[0].node;
  return variable;
}

void WhileContext::SetCondition(const Builder& b, Output condition, std::string_view name) {
  condition_ = Inside(b).Op("LoopCond", {condition}, {}, name);
  for (LoopVariable& variable : variables_) {
    variable.fork = AddSwitch(Inside(b), variable.in_condition(), condition_)[0].node;
  }
}

void WhileContext::Continue(const Builder& b, LoopVariable& variable, Output next_value) {
  variable.next = Inside(b).AddNode(FormFor("NextIteration", variable.in_body()), {next_value});
  b.graph().ReplaceInput({variable.merge, 1}, variable.next->output(0));
}

Output WhileContext::Exit(const Builder& b, LoopVariable& variable, std::string_view name) {
  const Output last = variable.fork->output(0);
  const Builder border = b.WithoutControlInputs().OnBorderOf(outer());
  variable.exit = border.AddNode(FormFor("Exit", last), {last}, {}, name);
  return variable.exit->output(0);
}

Builder WhileContext::Under(Graph& graph, std::string_view prefix) {
  return Builder(
      graph,
      {.prefix = std::string(prefix), .device = device_, .origin = origin_, .context = this});
}

void WhileContext::Capture(Graph& graph, NodeSpec& spec) {
  if (pivot_ == nullptr) throw InvalidArgument("A loop needs at least one variable");
  const std::string prefix = spec.name + "/";
  for (Output& input : spec.inputs) input = Admit(graph, input, prefix);
  // An outsider that has a result is brought in through that.
  for (Node*& input : spec.control_inputs) {
    if (Of(input) == this || input->num_outputs() == 0) continue;
    input = Under(graph, prefix).AddNode("Identity", {input->output(0)});
  }
  AwaitOutsiders(spec.control_inputs);
  if (spec.control_inputs.empty() &&
      std::ranges::all_of(spec.inputs, IsConstantEnter, &Output::node)) {
    spec.control_inputs.push_back(pivot_);
  }
}

Output WhileContext::Admit(Graph& graph, Output value, std::string_view prefix) {
  if (Contains(value.node)) return value;
  if (const auto found = admitted_.find(value); found != admitted_.end()) return found->second;
  const Output carried = outer() != nullptr ? outer()->Admit(graph, value, prefix) : value;
  const Output admitted = AddEnter(Under(graph, prefix), carried, true, {});
  admitted_.emplace(value, admitted);
  return admitted;
}

bool WhileContext::IsVisibleFrom(const ControlContext* user) const {
  for (const WhileContext* loop = LoopOf(user); loop != nullptr; loop = LoopAround(loop)) {
    if (loop == this || loop->forward() == this) return true;
  }
  return false;
}

void WhileContext::CheckVisible(const Node* node, const ControlContext* user) const {
  if (IsVisibleFrom(user)) return;
  throw InvalidArgument("Cannot use '", node->name(), "' outside the while loop '", frame_name_,
                        "', where it runs once for each iteration. To get a value out of a loop, "
                        "return it from the body as a loop variable");
}

void WhileContext::AwaitOutsiders(std::vector<Node*>& control_inputs) {
  const auto is_outsider = [this](const Node* node) { return Of(node) != this; };
  for (Node* input : control_inputs) {
    if (is_outsider(input)) Await(input);
  }
  std::erase_if(control_inputs, is_outsider);
}

void WhileContext::Await(Node* outsider) {
  const WhileContext* home = Of(outsider);
  if (home != nullptr) home->CheckVisible(outsider, this);
  WhileContext* loop = this;
  while (loop != nullptr && LoopAround(loop) != home) loop = LoopAround(loop);
  // There is none if the outsider lies in a forward loop, which ends before its gradient starts.
  if (loop != nullptr) outsider->graph().AddControlInput(loop->variables_.at(0).enter, outsider);
}

}  // namespace headrace
