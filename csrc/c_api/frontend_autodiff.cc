// The front end's hooks for conditionals and gradients.
#include "headrace/frontend_autodiff.h"

#include "c_api/frontend_scope.h"
#include "graph/autodiff.h"
#include "graph/control_flow.h"

namespace headrace {
namespace {

NestedContext* ToNestedContext(HR_ControlContext* context) {
  return dynamic_cast<NestedContext*>(ToContext(context));
}

Output ToOptionalOutput(TF_Output output) {
  return output.oper == nullptr ? Output{} : ToOutput(output);
}

GradientRequest ToRequest(const HR_GradientRequest& given) {
  GradientRequest request;
  request.ys = ToOutputs(given.ys, given.num_ys);
  request.xs = ToOutputs(given.xs, given.num_xs);
  for (const HR_Gradient& start : ToSpan(given.grad_ys, given.num_ys)) {
    request.grad_ys.push_back({ToOptionalOutput(start.values), ToOptionalOutput(start.indices),
                               ToOptionalOutput(start.dense_shape)});
  }
  for (const TF_Operation* stop : ToSpan(given.stops, given.num_stops)) {
    request.stops.push_back(ToNode(stop));
  }
  request.gate = given.gate;
  request.colocate = given.colocate;
  request.aggregation = static_cast<Aggregation>(given.aggregation);
  return request;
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
    return ToHandle(nested->Admit(graph, output, prefix));
  });
}

HR_ControlContext* HR_OperationControlContext(TF_Operation* oper) {
  return Guard(nullptr, [&] {
    const Node* node = ToNode(oper);
    const auto lock = node->graph().Lock();
    return ToHandle(node->context());
  });
}

void HR_AddGradients(TF_Graph* graph, const HR_NodeScope* scope, const HR_GradientRequest* request,
                     HR_Gradient* gradients, TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    const Builder builder(*graph->graph, ToNodeScope(*scope));
    for (const GradientValue& found : AddGradients(builder, ToRequest(*request))) {
      *gradients++ = {ToHandle(found.values), ToHandle(found.indices), ToHandle(found.dense_shape)};
    }
  });
}
