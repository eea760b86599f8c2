// The front end's hooks for gradients.
#include "headrace/frontend_autodiff.h"

#include "c_api/frontend_scope.h"
#include "graph/autodiff.h"

namespace headrace {
namespace {

Output ToOptionalOutput(TF_Output output) {
  return output.oper == nullptr ? Output{} : ToOutput(output);
}

GradientValue ToGradient(const HR_Gradient& gradient) {
  return {ToOptionalOutput(gradient.values), ToOptionalOutput(gradient.indices),
          ToOptionalOutput(gradient.dense_shape)};
}

HR_Gradient ToHandles(const GradientValue& gradient) {
  return {ToHandle(gradient.values), ToHandle(gradient.indices), ToHandle(gradient.dense_shape)};
}

using GraphLock = std::unique_lock<std::recursive_mutex>;

void CallBack(const HR_GradientRequest& request, const char* name, GraphLock& lock,
              GradientContext& g) {
  const NodeScope& scope = g.scope();
  std::vector<TF_Operation*> control_inputs;
  control_inputs.reserve(scope.control_inputs.size());
  for (Node* input : scope.control_inputs) control_inputs.push_back(ToHandle(input));
  std::vector<const char*> colocated_with;
  colocated_with.reserve(scope.colocated_with.size());
  for (const std::string& other : scope.colocated_with) colocated_with.push_back(other.c_str());
  const HR_NodeScope handle = {.prefix = scope.prefix.c_str(),
                               .device = scope.device.c_str(),
                               .origin = scope.origin.c_str(),
                               .control_inputs = control_inputs.data(),
                               .num_control_inputs = static_cast<int>(control_inputs.size()),
                               .colocated_with = colocated_with.data(),
                               .num_colocated_with = static_cast<int>(colocated_with.size()),
                               .context = ToHandle(scope.context)};
  std::vector<HR_Gradient> of_outputs(g.node()->num_outputs());
  for (int i = 0; i < std::ssize(of_outputs); ++i) of_outputs[i] = ToHandles(g.raw_grad(i));
  std::vector<HR_Gradient> of_inputs(g.num_inputs());

  // The function may wait for a lock of its own, whose holder may be waiting for the graph.
  TF_Status status;
  lock.unlock();
  request.function(request.arg, name, ToHandle(g.node()), &handle, of_outputs.data(),
                   of_inputs.data(), &status);
  lock.lock();
  ThrowIfError(status);
  for (int i = 0; i < g.num_inputs(); ++i) g.set(i, ToGradient(of_inputs[i]));
}

GradientRequest ToRequest(const HR_GradientRequest& given, GraphLock& lock) {
  GradientRequest request;
  request.ys = ToOutputs(given.ys, given.num_ys);
  request.xs = ToOutputs(given.xs, given.num_xs);
  for (const HR_Gradient& start : ToSpan(given.grad_ys, given.num_ys)) {
    request.grad_ys.push_back(ToGradient(start));
  }
  for (const TF_Operation* stop : ToSpan(given.stops, given.num_stops)) {
    request.stops.push_back(ToNode(stop));
  }
  request.gate = given.gate;
  request.colocate = given.colocate;
  request.aggregation = static_cast<Aggregation>(given.aggregation);
  for (const char* name : ToSpan(given.served, given.num_served)) {
    request.functions[name] = [&, name](GradientContext& g) { CallBack(given, name, lock, g); };
  }
  for (const char* name : ToSpan(given.blocked, given.num_blocked)) request.functions[name] = {};
  return request;
}

}  // namespace
}  // namespace headrace

using namespace headrace;

void HR_AddGradients(TF_Graph* graph, const HR_NodeScope* scope, const HR_GradientRequest* request,
                     HR_Gradient* gradients, TF_Status* status) {
  Guard(status, [&] {
    GraphLock lock = graph->graph->Lock();
    const Builder builder(*graph->graph, ToNodeScope(*scope));
    for (const GradientValue& found : AddGradients(builder, ToRequest(*request, lock))) {
      *gradients++ = ToHandles(found);
    }
  });
}
