// Imports any bytes as a GraphDef. A failure must add nothing, and a success must export.
#include <cstdlib>

#include "graph/context_proto.h"
#include "graph/graph_def.h"
#include "graph/import.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace headrace;
  Graph graph;
  const Output x = Builder(graph).Scalar(1, DType::kFloat32);
  try {
    ImportGraphDef(graph, {reinterpret_cast<const char*>(data), size},
                   {.prefix = "import/",
                    .input_map = {{EdgeName{"mapped"}, x}},
                    .budget = {.bytes_left = 64 << 20}});
  } catch (const Error&) {
    if (graph.num_nodes() != 1 || !x.node->consumers(0).empty()) std::abort();
    if (!graph.contexts().empty() || !graph.library().functions().empty()) std::abort();
    return 0;
  }
  EncodeGraphDef(graph);
  EncodeContextDefs(graph);
  return 0;
}
