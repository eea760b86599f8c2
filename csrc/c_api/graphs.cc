// Graphs as a whole, and what they know of their tensors.
#include <algorithm>

#include "c_api/handles.h"
#include "graph/graph_def.h"
#include "graph/op_def_proto.h"
#include "graph/op_registry.h"

using namespace headrace;

namespace {

Output OutputOf(const TF_Graph* graph, TF_Output handle) {
  const Output output = ToOutput(handle);
  if (&output.node->graph() != graph->graph.get()) {
    throw InvalidArgument("The tensor belongs to another graph");
  }
  return output;
}

}  // namespace

TF_Graph* TF_NewGraph() {
  return Guard(nullptr, [] { return new TF_Graph; });
}

void TF_DeleteGraph(TF_Graph* graph) { delete graph; }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  return Guard(nullptr, [&] {
    const auto lock = graph->graph->Lock();
    return ToHandle(graph->graph->FindNode(name));
  });
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  return Guard(nullptr, [&]() -> TF_Operation* {
    const auto lock = graph->graph->Lock();
    if (*position >= static_cast<size_t>(graph->graph->num_nodes())) return nullptr;
    return ToHandle(graph->graph->node(static_cast<int>((*position)++)));
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  return Guard(status, -1, [&] {
    const auto lock = graph->graph->Lock();
    return OutputOf(graph, output).shape().rank();
  });
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    const Shape& shape = OutputOf(graph, output).shape();
    if (shape.rank() != num_dims) {
      throw InvalidArgument("Expected rank ", num_dims, ", but the shape is ", shape);
    }
    std::ranges::copy(shape.dims(), dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    graph->graph->RefineShape(OutputOf(graph, output), ToShape(dims, num_dims));
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  *result = nullptr;
  return Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    Tensor value = graph->graph->EvaluateConstant(OutputOf(graph, output));
    if (value.present()) *result = ToHandle(std::move(value)).release();
    return *result != nullptr;
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    FillBuffer(graph_def, EncodeGraphDef(*graph->graph));
  });
}

void TF_GraphVersions(TF_Graph* /*graph*/, TF_Buffer* version_def, TF_Status* status) {
  Guard(status, [&] { FillBuffer(version_def, EncodeVersionDef()); });
}

void TF_GraphGetOpDef(TF_Graph* /*graph*/, const char* op_type, TF_Buffer* op_def,
                      TF_Status* status) {
  Guard(status, [&] { FillBuffer(op_def, EncodeOpDef(OpRegistry::Global().at(op_type))); });
}

TF_Buffer* TF_GetAllOpList() {
  return Guard(nullptr, [] {
    std::vector<const OpDef*> ops = OpRegistry::Global().All();
    std::erase_if(ops, [](const OpDef* op) { return op->name().starts_with('_'); });
    const std::string bytes = EncodeOpList(ops);
    return TF_NewBufferFromString(bytes.data(), bytes.size());
  });
}
