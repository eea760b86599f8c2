// Adding nodes from C++, as gradient functions do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace headrace {

// What every node of a builder has in common.
struct NodeScope {
  std::string prefix;  // empty, or ends in a slash
  std::string device;
  std::string origin;
  std::vector<Node*> control_inputs;
  std::vector<std::string> colocated_with;
  ControlContext* context = nullptr;
  bool verbatim = false;  // as in NodeSpec
};

// A cheap value. Each node is named after its op, unless given a name, and then made unique.
class Builder {
 public:
  explicit Builder(Graph& graph, NodeScope scope = {}) : graph_(&graph), scope_(std::move(scope)) {}

  Graph& graph() const { return *graph_; }
  const NodeScope& scope() const { return scope_; }

  // A builder for a new name scope. As in Python, a node that it is given no name for is named
  // after its op, and one named kScopeName takes the name of the scope itself.
  Builder Scoped(std::string_view name) const;
  static constexpr std::string_view kScopeName = "/";
  Builder After(const std::vector<Node*>& control_inputs) const;
  Builder ColocatedWith(const Node* node) const;
  Builder InContext(ControlContext* context) const;
  // The same, but the context does not capture the inputs of the nodes.
  Builder OnBorderOf(ControlContext* context) const;
  Builder WithoutControlInputs() const;

  Node* AddNode(std::string_view op, std::vector<Output> inputs, Attrs attrs = {},
                std::string_view name = {}) const;
  // The first output of a new node.
  Output Op(std::string_view op, std::vector<Output> inputs, Attrs attrs = {},
            std::string_view name = {}) const;

  // Each of these adds one Const node.
  Output Const(Tensor value, std::string_view name = {}) const;
  Output Scalar(double value, DType dtype, std::string_view name = {}) const;
  Output Int(int64_t value, DType dtype = DType::kInt32, std::string_view name = {}) const;
  Output Ints(const Dims& values, DType dtype = DType::kInt32, std::string_view name = {}) const;

 private:
  Graph* graph_;
  NodeScope scope_;
};

}  // namespace headrace
