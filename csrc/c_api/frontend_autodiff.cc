// The front end's hooks for gradients.
#include "headrace/frontend_autodiff.h"

#include "c_api/frontend_scope.h"
#include "graph/autodiff.h"

namespace headrace {
namespace {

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
