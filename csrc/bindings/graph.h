// How graphs cross to Python. A graph is a `_core.Graph`, which `headrace.Graph` keeps as
// `_handle`. An operation is its index in the graph (`Operation._index`), and a tensor is the pair
// of that and its position (`Tensor._output`). No pointer crosses, so a wrong one cannot either.
#pragma once

#include <vector>

#include "headrace/frontend.h"
#include "status.h"

namespace headrace::bindings {

class Graph {
 public:
  TF_Graph* get() const { return graph_.get(); }

  // Each throws IndexError for something that the graph does not have.
  TF_Operation* Operation(py::handle index) const;
  TF_Output Output(py::handle pair) const;
  std::vector<TF_Operation*> Operations(py::handle indices) const;
  std::vector<TF_Output> Outputs(py::handle pairs) const;

 private:
  Owned<TF_Graph, TF_DeleteGraph> graph_{Allocated(TF_NewGraph())};
};

// None for a null operation.
py::object ToPython(TF_Operation* operation);
py::object ToPython(TF_Output output);
// A capsule, which Python keeps as a control context's `handle`.
py::object ToPython(HR_ControlContext* context);
// Null for None.
HR_ControlContext* ToControlContext(py::handle handle);

template <typename T>
py::list ToList(const std::vector<T>& items) {
  py::list result;
  for (const T& item : items) result.append(ToPython(item));
  return result;
}

// The tuple that `Graph._node_scope()` yields in Python, as the C API takes it.
class NodeScope {
 public:
  NodeScope(const Graph& graph, const py::tuple& fields);
  NodeScope(const NodeScope&) = delete;
  NodeScope& operator=(const NodeScope&) = delete;

  const HR_NodeScope* get() const { return &scope_; }

 private:
  py::tuple fields_;  // owns the strings
  py::bytes origin_;
  std::vector<TF_Operation*> control_inputs_;
  std::vector<const char*> colocated_with_;
  HR_NodeScope scope_{};
};

// The UTF-8 of a str, which lasts as long as the str does. Throws ValueError if it holds a zero.
const char* Text(py::handle text);

void BindGraph(py::module_& module);

}  // namespace headrace::bindings
