// The front end's hooks for conditionals and loops.
#include <algorithm>

#include "c_api/frontend_scope.h"
#include "graph/while_loop.h"
#include "headrace/frontend_autodiff.h"

namespace headrace {
namespace {

NestedContext* ToNestedContext(HR_ControlContext* context) { return AsNested(ToContext(context)); }

WhileContext& ToLoop(HR_ControlContext* context) {
  auto* loop = dynamic_cast<WhileContext*>(ToContext(context));
  if (loop == nullptr) throw InvalidArgument("The control context is not a loop");
  return *loop;
}

void CheckCount(const WhileContext& loop, int num_variables) {
  if (num_variables < 1 || num_variables != std::ssize(loop.variables())) {
    throw InvalidArgument("The loop has ", loop.variables().size(), " variables, not ",
                          num_variables);
  }
}

void CopyOutputs(const std::vector<Output>& outputs, TF_Output* handles) {
  std::ranges::transform(outputs, handles, [](Output output) { return ToHandle(output); });
}

}  // namespace
}  // namespace headrace

using namespace headrace;

HR_ControlContext* HR_AddCondContext(HR_ControlContext* outer, TF_Output predicate,
                                     TF_Operation* pivot, bool branch, TF_Status* status) {
  return Guard(status, [&] {
    Node* node = ToNode(pivot);
    const auto lock = node->graph().Lock();
    return ToHandle(CondContext::Add(ToNestedContext(outer), ToOutput(predicate), node, branch));
  });
}

TF_Output HR_ControlContextAdmit(HR_ControlContext* context, TF_Output value, const char* prefix,
                                 TF_Status* status) {
  return Guard(status, [&] {
    NestedContext* nested = ToNestedContext(context);
    if (nested == nullptr) throw InvalidArgument("A control context is missing");
    const Output output = ToOutput(value);
    Graph& graph = output.node->graph();
    const auto lock = graph.Lock();
    if (const ControlContext* owner = output.node->context()) owner->CheckUse(output, nested);
    return ToHandle(nested->Admit(graph, output, prefix));
  });
}

HR_ControlContext* HR_OperationControlContext(TF_Operation* oper) {
  return Guard(nullptr, [&] {
    const Node* node = ToNode(oper);
    const auto lock = node->graph().Lock();
    ControlContext* context = node->context();
    for (const CondContext* branch = CondContext::Of(node);
         branch != nullptr && branch->is_imported(); branch = dynamic_cast<CondContext*>(context)) {
      context = branch->outer();
    }
    return ToHandle(context);
  });
}

HR_ControlContext* HR_AddLoop(TF_Graph* graph, const HR_NodeScope* scope,
                              int64_t parallel_iterations, bool back_prop, bool swap_memory,
                              TF_Status* status) {
  return Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    const Builder b(*graph->graph, ToNodeScope(*scope));
    return ToHandle(WhileContext::Add(b, {parallel_iterations, back_prop, swap_memory}));
  });
}

TF_Output HR_LoopAddVariable(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output initial,
                             const int64_t* dims, int num_dims, TF_Status* status) {
  return WithNode(initial.oper, status, [&](Node& node) {
    const Builder b(node.graph(), ToNodeScope(*scope));
    return ToHandle(ToLoop(loop).DeclareVariable(b, ToOutput(initial), ToShape(dims, num_dims)));
  });
}

void HR_LoopBeginBody(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output condition,
                      TF_Output* variables, int num_variables, TF_Status* status) {
  WithNode(condition.oper, status, [&](Node& node) {
    CheckCount(ToLoop(loop), num_variables);
    const Builder b(node.graph(), ToNodeScope(*scope));
    CopyOutputs(ToLoop(loop).BeginBody(b, ToOutput(condition)), variables);
  });
}

void HR_LoopEndBody(HR_ControlContext* loop, const HR_NodeScope* scope, TF_Output* variables,
                    int num_variables, TF_Status* status) {
  Guard(status, [&] {
    CheckCount(ToLoop(loop), num_variables);
    const std::vector<Output> next_values = ToOutputs(variables, num_variables);
    Graph& graph = next_values[0].node->graph();
    const auto lock = graph.Lock();
    CopyOutputs(ToLoop(loop).EndBody(Builder(graph, ToNodeScope(*scope)), next_values), variables);
  });
}

bool HR_OperationIsInLoop(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return WhileContext::Of(&node) != nullptr; });
}
