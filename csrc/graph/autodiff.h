// Reverse-mode differentiation of a graph.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/gradient_values.h"

namespace headrace {

// An empty one stands for an op that gradients do not flow through.
using GradientFunction = std::function<void(GradientContext&)>;

struct GradientRequest {
  std::vector<Output> ys;
  std::vector<Output> xs;  // a resource variable is named by its handle
  // The gradient that each of `ys` starts with. Where there is none, it is all ones.
  std::vector<GradientValue> grad_ys;
  // Nodes whose outputs count as constants.
  std::vector<Node*> stops;
  // Whether the gradients of a node's inputs all wait for one another.
  bool gate = false;
  // Whether a node's gradient is computed on the node's device.
  bool colocate = false;
  Aggregation aggregation = Aggregation::kAddN;
  // The caller's own, which come before the registry's. A node asks for the gradient that its
  // attribute `_gradient_op_type` names, or else for that of its op.
  std::unordered_map<std::string, GradientFunction> functions;
};

// Adds the nodes that compute the derivative of the sum of `ys` by each of `xs`, in time linear in
// the size of the graph. An x that no y depends on has none. Throws NotFound for an op that lies
// on the way and has no gradient function, and FailedPrecondition for the gradient of a loop; nodes
// that were added by then stay in the graph.
std::vector<GradientValue> AddGradients(const Builder& b, const GradientRequest& request);

}  // namespace headrace
