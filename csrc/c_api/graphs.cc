// Graphs as a whole, and what they know of their tensors.
#include <algorithm>

#include "c_api/handles.h"
#include "graph/graph_def.h"

using namespace headrace;

TF_Graph* TF_NewGraph() {
  return Guard(nullptr, [] { return new TF_Graph; });
}

void TF_DeleteGraph(TF_Graph* graph) { delete graph; }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  return WithGraph(graph, nullptr, [&](Graph& g) { return ToHandle(g.FindNode(ToText(name))); });
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  return WithGraph(graph, nullptr, [&](Graph& g) -> TF_Operation* {
    if (Result(position) >= static_cast<size_t>(g.num_nodes())) return nullptr;
    return ToHandle(g.node(static_cast<int>((*position)++)));
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  int rank = -1;
  WithGraph(graph, status, [&](Graph& g) { rank = ToOutput(g, output).shape().rank(); });
  return rank;
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  WithGraph(graph, status, [&](Graph& g) {
    const Shape& shape = ToOutput(g, output).shape();
    if (shape.rank() != num_dims) {
      throw InvalidArgument("Expected rank ", num_dims, ", but the shape is ", shape);
    }
    std::ranges::copy(shape.dims(), ToSpan(dims, std::ssize(shape.dims())).begin());
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  WithGraph(graph, status,
            [&](Graph& g) { g.RefineShape(ToOutput(g, output), ToShape(dims, num_dims)); });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  if (result != nullptr) *result = nullptr;
  return WithGraph(graph, status, [&](Graph& g) {
    TF_Tensor*& handle = Result(result);
    Tensor value = g.EvaluateConstant(ToOutput(g, output));
    if (value.present()) handle = ToHandle(std::move(value)).release();
    return handle != nullptr;
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  WithGraph(graph, status, [&](Graph& g) { FillBuffer(graph_def, EncodeGraphDef(g)); });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status) {
  WithGraph(graph, status, [&](Graph& /*g*/) { FillBuffer(version_def, EncodeVersionDef()); });
}
