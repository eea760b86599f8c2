#include "graph/control_flow.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "graph/while_loop.h"

namespace headrace {

bool NestedContext::Contains(const ControlContext* other) const {
  const auto* context = static_cast<const NestedContext*>(other);
  while (context != nullptr && context != this) context = context->outer();
  return context != nullptr;
}

void NestedContext::CheckUse(Output value, const ControlContext* user) const {
  if (loop_ != nullptr) loop_->CheckVisible(value.node, user);
}

CondContext* CondContext::Add(NestedContext* outer, Output predicate, Node* pivot, bool branch) {
  Graph& graph = pivot->graph();
  auto owned = std::make_unique<CondContext>(outer, predicate, pivot, branch);
  CondContext* context = owned.get();
  graph.AddContext(std::move(owned));
  graph.SetContext(pivot, context);
  return context;
}

const CondContext* CondContext::Of(const Node* node) {
  return dynamic_cast<const CondContext*>(node->context());
}

void CondContext::OfferPivot(Node* node) {
  if (IsFormOf(pivot_, "Switch") && node->num_outputs() > 0) pivot_ = node;
}

void CondContext::Restore(Node* fork) {
  admitted_.emplace(fork->inputs()[0], fork->output(branch_ ? 1 : 0));
}

void CondContext::Capture(Graph& graph, NodeSpec& spec) {
  const std::string prefix = spec.name + "/";
  for (Output& input : spec.inputs) input = Admit(graph, input, prefix);
  if (loop() != nullptr) loop()->AwaitOutsiders(spec.control_inputs);
  const auto inside = [this](const Node* node) { return Contains(node); };
  if (spec.inputs.empty() && std::ranges::none_of(spec.control_inputs, inside)) {
    spec.control_inputs.push_back(pivot_);
  }
}

Output CondContext::Admit(Graph& graph, Output value, std::string_view prefix) {
  if (value == predicate_ || Contains(value.node)) return value;
  if (const auto found = admitted_.find(value); found != admitted_.end()) return found->second;

  const Output carried = outer() != nullptr ? outer()->Admit(graph, value, prefix) : value;
  NodeScope scope;
  scope.prefix = prefix;
  scope.origin = pivot_->info()->origin;
  const Builder border = Builder(graph, scope).OnBorderOf(this);
  const Output admitted = AddSwitch(border, carried, predicate_)[branch_ ? 1 : 0];
  admitted_.emplace(value, admitted);
  return admitted;
}

Builder Beside(const Builder& b, const Node* node) {
  NodeScope scope = b.scope();
  scope.colocated_with.clear();
  scope.device.clear();
  return Builder(b.graph(), std::move(scope)).ColocatedWith(node);
}

std::string FormFor(std::string_view op, Output data) {
  return StrCat(IsRef(data.dtype()) ? "Ref" : "", op);
}

bool IsFormOf(const Node* node, std::string_view op) {
  std::string_view type = node->type();
  if (type.starts_with("Ref")) type.remove_prefix(3);
  return type == op;
}

std::array<Output, 2> AddSwitch(const Builder& b, Output data, Output predicate,
                                std::string_view name) {
  Node* node = Beside(b, data.node).AddNode(FormFor("Switch", data), {data, predicate}, {}, name);
  return {node->output(0), node->output(1)};
}

}  // namespace headrace
