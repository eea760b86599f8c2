#include "autodiff.h"

#include <exception>
#include <span>
#include <vector>

#include "attrs.h"
#include "graph.h"
#include "headrace/frontend_autodiff.h"

namespace headrace::bindings {
namespace {

py::object AddCondContext(const Graph& graph, py::handle outer, py::handle predicate,
                          py::handle pivot, bool branch) {
  const Status status;
  HR_ControlContext* context = HR_AddCondContext(ToControlContext(outer), graph.Output(predicate),
                                                 graph.Operation(pivot), branch, status.get());
  status.Check();
  return ToPython(context);
}

py::object Admit(const Graph& graph, py::handle context, py::handle value, py::handle prefix) {
  const Status status;
  const TF_Output admitted = HR_ControlContextAdmit(ToControlContext(context), graph.Output(value),
                                                    Text(prefix), status.get());
  status.Check();
  return ToPython(admitted);
}

bool IsInControlFlow(const Graph& graph, py::handle index) {
  return HR_OperationControlContext(graph.Operation(index)) != nullptr;
}

bool IsInLoop(const Graph& graph, py::handle index) {
  return HR_OperationIsInLoop(graph.Operation(index));
}

py::object AddLoop(const Graph& graph, const py::tuple& scope, int64_t parallel_iterations,
                   bool back_prop, bool swap_memory) {
  const Status status;
  HR_ControlContext* loop = HR_AddLoop(graph.get(), NodeScope(graph, scope).get(),
                                       parallel_iterations, back_prop, swap_memory, status.get());
  status.Check();
  return ToPython(loop);
}

py::object AddLoopVariable(const Graph& graph, const py::tuple& scope, py::handle loop,
                           py::handle initial, py::handle sizes) {
  const Shape shape(sizes);
  const Status status;
  const TF_Output variable =
      HR_LoopAddVariable(ToControlContext(loop), NodeScope(graph, scope).get(),
                         graph.Output(initial), shape.dims.data(), shape.rank, status.get());
  status.Check();
  return ToPython(variable);
}

py::list BeginLoopBody(const Graph& graph, const py::tuple& scope, py::handle loop,
                       py::handle condition, size_t num_variables) {
  std::vector<TF_Output> variables(num_variables);
  const Status status;
  HR_LoopBeginBody(ToControlContext(loop), NodeScope(graph, scope).get(), graph.Output(condition),
                   variables.data(), std::ssize(variables), status.get());
  status.Check();
  return ToList(variables);
}

py::list EndLoopBody(const Graph& graph, const py::tuple& scope, py::handle loop,
                     py::handle next_values) {
  std::vector<TF_Output> variables = graph.Outputs(next_values);
  const Status status;
  HR_LoopEndBody(ToControlContext(loop), NodeScope(graph, scope).get(), variables.data(),
                 std::ssize(variables), status.get());
  status.Check();
  return ToList(variables);
}

// From three tensors, any of which may be None.
HR_Gradient ToGradient(const Graph& graph, py::handle gradient) {
  const auto part = [&graph, parts = gradient.cast<py::list>()](int i) {
    return parts[i].is_none() ? TF_Output{} : graph.Output(parts[i]);
  };
  return {part(0), part(1), part(2)};
}

py::tuple ToParts(const HR_Gradient& gradient) {
  return py::make_tuple(ToPython(gradient.values), ToPython(gradient.indices),
                        ToPython(gradient.dense_shape));
}

// Python's gradient functions, by name. What one raises is kept, and passes the engine unchanged.
struct GradientFunctions {
  const Graph& graph;
  const py::dict& by_name;
  std::exception_ptr error;
};

void CallGradientFunction(void* arg, const char* name, TF_Operation* operation,
                          const HR_NodeScope* scope, const HR_Gradient* of_outputs,
                          HR_Gradient* of_inputs, TF_Status* status) noexcept {
  auto& functions = *static_cast<GradientFunctions*>(arg);
  try {
    py::list given;
    for (const HR_Gradient& gradient : std::span(of_outputs, TF_OperationNumOutputs(operation))) {
      given.append(ToParts(gradient));
    }
    const py::list found = functions.by_name[name](
        ToPython(operation), given, scope->prefix, scope->device,
        ToList(
            std::vector(scope->control_inputs, scope->control_inputs + scope->num_control_inputs)),
        ToTuple(std::span(scope->colocated_with, scope->num_colocated_with)),
        ToPython(scope->context));
    for (int i = 0; i < TF_OperationNumInputs(operation); ++i) {
      of_inputs[i] = ToGradient(functions.graph, found[i]);
    }
  } catch (...) {
    functions.error = std::current_exception();
    TF_SetStatus(status, TF_UNKNOWN, "A gradient function failed");
  }
}

py::list AddGradients(const Graph& graph, const py::tuple& scope, py::handle ys, py::handle xs,
                      py::handle grad_ys, py::handle stops, bool gate, bool colocate,
                      int aggregation, const py::dict& functions) {
  const std::vector<TF_Output> targets = graph.Outputs(ys);
  const std::vector<TF_Output> sources = graph.Outputs(xs);
  const std::vector<TF_Operation*> constants = graph.Operations(stops);
  std::vector<HR_Gradient> starts;
  for (const py::handle start : grad_ys) starts.push_back(ToGradient(graph, start));
  if (starts.size() != targets.size()) throw py::value_error("Each of ys needs one of grad_ys");

  std::vector<const char*> served;
  std::vector<const char*> blocked;
  for (const auto [name, function] : functions) {
    (function.is_none() ? blocked : served).push_back(Text(name));
  }
  GradientFunctions callbacks{graph, functions, nullptr};

  const HR_GradientRequest request = {.ys = targets.data(),
                                      .grad_ys = starts.data(),
                                      .num_ys = static_cast<int>(targets.size()),
                                      .xs = sources.data(),
                                      .num_xs = static_cast<int>(sources.size()),
                                      .stops = constants.data(),
                                      .num_stops = static_cast<int>(constants.size()),
                                      .gate = gate,
                                      .colocate = colocate,
                                      .aggregation = aggregation,
                                      .served = served.data(),
                                      .num_served = static_cast<int>(served.size()),
                                      .blocked = blocked.data(),
                                      .num_blocked = static_cast<int>(blocked.size()),
                                      .function = CallGradientFunction,
                                      .arg = &callbacks};
  std::vector<HR_Gradient> gradients(sources.size());
  const Status status;
  HR_AddGradients(graph.get(), NodeScope(graph, scope).get(), &request, gradients.data(),
                  status.get());
  if (callbacks.error) std::rethrow_exception(callbacks.error);
  status.Check();

  py::list result;
  for (const HR_Gradient& gradient : gradients) result.append(ToParts(gradient));
  return result;
}

}  // namespace

void BindAutodiff(py::module_& module) {
  using py::literals::operator""_a;
  module.def("add_cond_context", AddCondContext);
  module.def("admit", Admit);
  module.def("is_in_control_flow", IsInControlFlow);
  module.def("is_in_loop", IsInLoop);
  module.def("add_loop", AddLoop);
  module.def("add_loop_variable", AddLoopVariable);
  module.def("begin_loop_body", BeginLoopBody);
  module.def("end_loop_body", EndLoopBody);
  module.def("add_gradients", AddGradients, "graph"_a, "scope"_a, "ys"_a, "xs"_a, "grad_ys"_a,
             "stops"_a, "gate"_a, "colocate"_a, "aggregation"_a, "functions"_a);
}

}  // namespace headrace::bindings
