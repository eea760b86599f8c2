#include "graph.h"

#include <cstring>
#include <string>
#include <string_view>

#include "attrs.h"

namespace headrace::bindings {
namespace {

constexpr const char* kControlContextName = "headrace.ControlContext";

py::list OutputTypes(TF_Operation* operation) {
  py::list types;
  const int count = TF_OperationNumOutputs(operation);
  for (int i = 0; i < count; ++i) types.append(int{TF_OperationOutputType({operation, i})});
  return types;
}

py::tuple AddNode(const Graph& graph, py::handle op_type, py::handle name, py::handle inputs,
                  py::handle attrs, const py::tuple& scope) {
  const std::vector<TF_Output> outputs = graph.Outputs(inputs);
  const Status status;
  Owned<TF_OperationDescription, HR_AbandonOperation> desc(
      Allocated(TF_NewOperation(graph.get(), Text(op_type), Text(name))));
  HR_SetInputs(desc.get(), outputs.data(), std::ssize(outputs), status.get());
  status.Check();
  for (const py::handle attr : attrs) SetAttr(desc.get(), attr, status);
  HR_SetScope(desc.get(), NodeScope(graph, scope).get(), status.get());
  status.Check();
  TF_Operation* operation = TF_FinishOperation(desc.release(), status.get());
  status.Check();
  return py::make_tuple(ToPython(operation), OutputTypes(operation));
}

py::str UniqueName(const Graph& graph, py::handle name, bool mark_as_used) {
  const Status status;
  const Buffer result;
  HR_GraphUniqueName(graph.get(), Text(name), mark_as_used, result.get(), status.get());
  status.Check();
  return {static_cast<const char*>(result.get()->data), result.get()->length};
}

int NumNodes(const Graph& graph) { return HR_GraphNumOperations(graph.get()); }

py::object Find(const Graph& graph, py::handle name) {
  return ToPython(TF_GraphOperationByName(graph.get(), Text(name)));
}

py::object Describe(const Graph& graph, py::handle index) {
  TF_Operation* operation = graph.Operation(index);
  return py::make_tuple(py::str(TF_OperationName(operation)),
                        py::str(TF_OperationOpType(operation)), OutputTypes(operation));
}

py::object Device(const Graph& graph, py::handle index) {
  return py::str(TF_OperationDevice(graph.Operation(index)));
}

py::object Origin(const Graph& graph, py::handle index) {
  return Steal(PyUnicode_DecodeFSDefault(HR_OperationOrigin(graph.Operation(index))));
}

py::object Inputs(const Graph& graph, py::handle index) {
  TF_Operation* operation = graph.Operation(index);
  std::vector<TF_Output> inputs(TF_OperationNumInputs(operation));
  TF_OperationAllInputs(operation, inputs.data(), std::ssize(inputs));
  return ToList(inputs);
}

py::object ControlInputs(const Graph& graph, py::handle index) {
  TF_Operation* operation = graph.Operation(index);
  std::vector<TF_Operation*> inputs(TF_OperationNumControlInputs(operation));
  TF_OperationGetControlInputs(operation, inputs.data(), std::ssize(inputs));
  return ToList(inputs);
}

py::object Consumers(const Graph& graph, py::handle pair) {
  const TF_Output output = graph.Output(pair);
  std::vector<TF_Input> uses(TF_OperationOutputNumConsumers(output));
  TF_OperationOutputConsumers(output, uses.data(), std::ssize(uses));
  py::list result;
  for (const TF_Input use : uses) result.append(ToPython(use.oper));
  return result;
}

py::object Attr(const Graph& graph, py::handle index, py::handle name) {
  return GetAttr(graph.Operation(index), Text(name));
}

void SetDevice(const Graph& graph, py::handle index, py::handle device) {
  const Status status;
  HR_OperationSetDevice(graph.Operation(index), Text(device), status.get());
  status.Check();
}

void AddControlInput(const Graph& graph, py::handle index, py::handle input) {
  const Status status;
  HR_OperationAddControlInput(graph.Operation(index), graph.Operation(input), status.get());
  status.Check();
}

py::object GetShape(const Graph& graph, py::handle pair) {
  const TF_Output output = graph.Output(pair);
  const Status status;
  Shape shape;
  shape.rank = TF_GraphGetTensorNumDims(graph.get(), output, status.get());
  if (shape.rank > 0) {
    shape.dims.resize(shape.rank);
    TF_GraphGetTensorShape(graph.get(), output, shape.dims.data(), shape.rank, status.get());
  }
  status.Check();
  return shape.ToPython();
}

void RefineShape(const Graph& graph, py::handle pair, py::handle sizes) {
  const Shape shape(sizes);
  const Status status;
  TF_GraphSetTensorShape(graph.get(), graph.Output(pair), shape.dims.data(), shape.rank,
                         status.get());
  status.Check();
}

py::object StaticValue(const Graph& graph, py::handle pair) {
  const Status status;
  OwnedTensor value(HR_OutputStaticValue(graph.Output(pair), status.get()));
  status.Check();
  if (!value) return py::none();
  return PairFromTensor(std::move(value));
}

py::object KnownElements(const Graph& graph, py::handle pair) {
  const TF_Output output = graph.Output(pair);
  const Status status;
  const int count = HR_OutputKnownElements(output, nullptr, nullptr, 0, status.get());
  status.Check();
  if (count < 0) return py::none();
  std::vector<int64_t> values(count);
  std::vector<unsigned char> known(count);
  HR_OutputKnownElements(output, values.data(), known.data(), count, status.get());
  status.Check();
  py::list result;
  for (int i = 0; i < count; ++i) {
    result.append(known[i] ? py::int_(values[i]) : py::object(py::none()));
  }
  return result;
}

template <typename Write>
py::object Serialized(const Write& write) {
  const Status status;
  const Buffer proto;
  write(proto.get(), status.get());
  status.Check();
  return proto.bytes();
}

py::object GraphDef(const Graph& graph, bool with_shapes) {
  const auto write = with_shapes ? HR_GraphToGraphDefWithShapes : TF_GraphToGraphDef;
  return Serialized([&](auto... out) { write(graph.get(), out...); });
}

py::object Versions(const Graph& graph) {
  return Serialized([&](auto... out) { TF_GraphVersions(graph.get(), out...); });
}

py::object NodeDef(const Graph& graph, py::handle index) {
  return Serialized([&](auto... out) { TF_OperationToNodeDef(graph.Operation(index), out...); });
}

py::object OpDef(const Graph& graph, py::handle op_type) {
  return Serialized([&](auto... out) { TF_GraphGetOpDef(graph.get(), Text(op_type), out...); });
}

py::object ContextDefs(const Graph& graph) {
  return Serialized([&](auto... out) { HR_GraphToContextDefs(graph.get(), out...); });
}

void SetLoopOptions(const Graph& graph, py::handle index, bool back_prop, bool swap_memory) {
  const Status status;
  HR_OperationSetLoopOptions(graph.Operation(index), back_prop, swap_memory, status.get());
  status.Check();
}

py::object AddFunction(const Graph& graph, py::handle name, const Graph& body, py::handle arguments,
                       py::handle results, py::handle effects) {
  const std::vector<TF_Output> inputs = body.Outputs(arguments);
  const std::vector<TF_Output> outputs = body.Outputs(results);
  const std::vector<TF_Operation*> targets = body.Operations(effects);
  return py::str(py::bytes(Serialized([&](auto... out) {
                   HR_GraphAddFunction(graph.get(), Text(name), body.get(), inputs.data(),
                                       std::ssize(inputs), outputs.data(), std::ssize(outputs),
                                       targets.data(), std::ssize(targets), out...);
                 })).cast<std::string>());
}

py::object CopyIn(const Graph& graph, const Graph& source, py::handle tensor) {
  const Status status;
  const TF_Output copy =
      HR_GraphCopyTensor(graph.get(), source.get(), source.Output(tensor), status.get());
  status.Check();
  return ToPython(copy);
}

// An edge of the GraphDef is a node's name and a position, which is -1 for the node itself.
py::object Import(const Graph& graph, std::string_view graph_def, const py::tuple& scope,
                  const py::dict& input_map, const py::list& wanted) {
  const Owned<TF_ImportGraphDefOptions, TF_DeleteImportGraphDefOptions> owned(
      Allocated(TF_NewImportGraphDefOptions()));
  TF_ImportGraphDefOptions* options = owned.get();
  HR_ImportGraphDefOptionsSetScope(options, NodeScope(graph, scope).get());
  const auto name_of = [](py::handle edge) { return Text(edge[py::int_(0)].ptr()); };
  const auto index_of = [](py::handle edge) { return edge[py::int_(1)].cast<int>(); };
  for (const auto [edge, value] : input_map) {
    const TF_Output replacement =
        index_of(edge) < 0 ? TF_Output{graph.Operation(value), -1} : graph.Output(value);
    TF_ImportGraphDefOptionsAddInputMapping(options, name_of(edge), index_of(edge), replacement);
  }
  for (const py::handle edge : wanted) {
    if (index_of(edge) < 0) {
      TF_ImportGraphDefOptionsAddReturnOperation(options, name_of(edge));
    } else {
      TF_ImportGraphDefOptionsAddReturnOutput(options, name_of(edge), index_of(edge));
    }
  }
  const Status status;
  const TF_Buffer buffer{graph_def.data(), graph_def.size(), nullptr};
  const Owned<TF_ImportGraphDefResults, TF_DeleteImportGraphDefResults> results(
      TF_GraphImportGraphDefWithResults(graph.get(), &buffer, options, status.get()));
  status.Check();
  int count = 0;
  TF_Output* outputs = nullptr;
  TF_Operation** operations = nullptr;
  TF_ImportGraphDefResultsReturnOutputs(results.get(), &count, &outputs);
  TF_ImportGraphDefResultsReturnOperations(results.get(), &count, &operations);
  py::list elements;
  for (const py::handle edge : wanted) {
    elements.append(index_of(edge) < 0 ? ToPython(*operations++) : ToPython(*outputs++));
  }
  return elements;
}

}  // namespace

TF_Operation* Graph::Operation(py::handle index) const {
  TF_Operation* operation = HR_GraphOperation(get(), index.cast<int>());
  if (operation == nullptr) throw py::index_error("The graph has no such operation");
  return operation;
}

TF_Output Graph::Output(py::handle pair) const {
  const auto parts = pair.cast<py::tuple>();
  const TF_Output output{Operation(parts[0]), parts[1].cast<int>()};
  if (output.index < 0 || output.index >= TF_OperationNumOutputs(output.oper)) {
    throw py::index_error("The operation has no such output");
  }
  return output;
}

std::vector<TF_Operation*> Graph::Operations(py::handle indices) const {
  std::vector<TF_Operation*> operations;
  for (const py::handle index : indices) operations.push_back(Operation(index));
  return operations;
}

std::vector<TF_Output> Graph::Outputs(py::handle pairs) const {
  std::vector<TF_Output> outputs;
  for (const py::handle pair : pairs) outputs.push_back(Output(pair));
  return outputs;
}

py::object ToPython(TF_Operation* operation) {
  if (operation == nullptr) return py::none();
  return py::int_(HR_OperationIndex(operation));
}

py::object ToPython(TF_Output output) {
  if (output.oper == nullptr) return py::none();
  return py::make_tuple(HR_OperationIndex(output.oper), output.index);
}

py::object ToPython(HR_ControlContext* context) {
  if (context == nullptr) return py::none();
  return Steal(PyCapsule_New(context, kControlContextName, nullptr));
}

HR_ControlContext* ToControlContext(py::handle handle) {
  if (handle.is_none()) return nullptr;
  void* context = PyCapsule_GetPointer(handle.ptr(), kControlContextName);
  if (context == nullptr) throw py::error_already_set();
  return static_cast<HR_ControlContext*>(context);
}

NodeScope::NodeScope(const Graph& graph, const py::tuple& fields)
    : fields_(fields),
      // A file's name need not be UTF-8.
      origin_(Steal(PyUnicode_EncodeFSDefault(fields[2].ptr()))),
      control_inputs_(graph.Operations(fields[3])) {
  for (const py::handle name : fields[4].cast<py::tuple>()) colocated_with_.push_back(Text(name));
  scope_ = {.prefix = Text(fields[0]),
            .device = Text(fields[1]),
            .origin = PyBytes_AS_STRING(origin_.ptr()),
            .control_inputs = control_inputs_.data(),
            .num_control_inputs = static_cast<int>(control_inputs_.size()),
            .colocated_with = colocated_with_.data(),
            .num_colocated_with = static_cast<int>(colocated_with_.size()),
            .context = ToControlContext(fields[5])};
}

const char* Text(py::handle text) {
  Py_ssize_t size = 0;
  const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (utf8 == nullptr) throw py::error_already_set();
  if (std::memchr(utf8, 0, size) != nullptr)
    throw py::value_error("A name cannot hold a zero byte");
  return utf8;
}

void BindGraph(py::module_& module) {
  py::class_<Graph>(module, "Graph")
      .def(py::init<>())
      .def("add_node", AddNode)
      .def("unique_name", UniqueName)
      .def("num_nodes", NumNodes)
      .def("find", Find)
      .def("graph_def", GraphDef, py::arg("with_shapes") = false)
      .def("import_graph_def", Import)
      .def("add_function", AddFunction)
      .def("copy_in", CopyIn)
      .def("context_defs", ContextDefs)
      .def("set_loop_options", SetLoopOptions)
      .def("versions", Versions)
      .def("op_def", OpDef)
      .def("describe", Describe)
      .def("device", Device)
      .def("origin", Origin)
      .def("inputs", Inputs)
      .def("control_inputs", ControlInputs)
      .def("attr", Attr)
      .def("node_def", NodeDef)
      .def("set_device", SetDevice)
      .def("add_control_input", AddControlInput)
      .def("consumers", Consumers)
      .def("shape", GetShape)
      .def("refine_shape", RefineShape)
      .def("static_value", StaticValue)
      .def("known_elements", KnownElements);
}

}  // namespace headrace::bindings
