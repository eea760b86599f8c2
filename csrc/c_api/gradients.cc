// Adding gradients to a graph.
#include <string>

#include "c_api/handles.h"
#include "graph/autodiff.h"
#include "graph/idioms.h"

namespace headrace {
namespace {

// The name scope for new gradients: `prefix`, which must be free, or else one that is.
std::string ClaimScope(Graph& graph, const char* prefix) {
  if (prefix == nullptr) return graph.UniqueName("gradients") + '/';
  std::string scope = StrCat(prefix, '/');
  for (int id = 0; id < graph.num_nodes(); ++id) {
    const std::string& name = graph.node(id)->name();
    if (name == prefix || name.starts_with(scope)) {
      throw InvalidArgument("The prefix '", prefix, "' is already in use, by the node '", name,
                            "'");
    }
  }
  graph.UniqueName(prefix);
  return scope;
}

}  // namespace
}  // namespace headrace

using namespace headrace;

void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(graph, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y, int ny,
                               TF_Output* x, int nx, TF_Output* dx, TF_Status* status,
                               TF_Output* dy) {
  WithGraph(graph, status, [&](Graph& g) {
    GradientRequest request;
    request.ys = ToOutputs(g, y, ny);
    request.xs = ToOutputs(g, x, nx);
    for (const Output given : ToOutputs(g, dx, dx == nullptr ? 0 : ny)) {
      request.grad_ys.push_back({given, {}, {}});
    }
    const std::span results = ToSpan(dy, nx);
    const Builder builder(g, {.prefix = ClaimScope(g, prefix)});
    const std::vector<GradientValue> gradients = AddGradients(builder, request);
    for (int i = 0; i < nx; ++i) {
      if (!gradients[i]) {
        throw InvalidArgument("Cannot compute the gradient for ", request.xs[i].name(),
                              ": no differentiable path leads from it to any y");
      }
      results[i] = ToHandle(ToDense(builder, gradients[i]));
    }
  });
}
