#include "graph/graph_def.h"

#include <limits>

#include "base/wire.h"
#include "graph/function_proto.h"
#include "graph/op_versions.h"

namespace headrace {
namespace {

// clang-format off
namespace graph_def { enum Field { kNode = 1, kLibrary = 2, kVersions = 4 }; }
namespace version_def { enum Field { kProducer = 1 }; }
// clang-format on

void CheckSize(std::string_view bytes) {
  if (bytes.size() <= std::numeric_limits<int32_t>::max()) return;
  throw InvalidArgument("A GraphDef cannot be larger than 2 GB, but needs ", bytes.size(),
                        " bytes");
}

}  // namespace

GraphDef DecodeGraphDef(std::string_view bytes, DecodeBudget& budget) {
  CheckSize(bytes);
  GraphDef graph;
  std::string library;  // a message that comes in parts is the parts put together
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == graph_def::kNode) {
      budget.Spend(1, sizeof(NodeDef));
      graph.nodes.push_back(DecodeNodeDef(reader.Bytes(), budget));
    } else if (reader.field() == graph_def::kLibrary) {
      library += reader.Bytes();
    } else if (reader.field() == graph_def::kVersions) {
      for (WireReader version(reader.Bytes()); version.Next();) {
        if (version.field() == version_def::kProducer) {
          graph.producer = static_cast<int>(version.Int());
        }
      }
    }
  }
  graph.library = DecodeFunctionLibrary(library, budget);
  return graph;
}

std::string EncodeGraphDef(std::span<const std::string> node_defs, const FunctionLibrary& library) {
  WireWriter writer;
  for (const std::string& node : node_defs) writer.Bytes(graph_def::kNode, node);
  if (!library.functions().empty()) {
    writer.Bytes(graph_def::kLibrary, EncodeFunctionLibrary(library));
  }
  std::string bytes = writer.Bytes(graph_def::kVersions, EncodeVersionDef()).Finish();
  CheckSize(bytes);
  return bytes;
}

std::string EncodeGraphDef(Graph& graph, bool with_shapes, int first) {
  std::vector<std::string> nodes;
  nodes.reserve(graph.num_nodes() - first);
  for (int id = first; id < graph.num_nodes(); ++id) {
    Node& node = *graph.node(id);
    NodeDef def = ToNodeDef(node);
    if (with_shapes && node.num_outputs() > 0 && !HasDisputedShapes(node.type())) {
      std::vector<Shape> shapes(node.num_outputs());
      for (int i = 0; i < node.num_outputs(); ++i) shapes[i] = node.output(i).shape();
      def.attrs.Set("_output_shapes", std::move(shapes));
    }
    nodes.push_back(EncodeNodeDef(def));
  }
  return EncodeGraphDef(nodes, graph.library());
}

std::string EncodeVersionDef() {
  return WireWriter().Int(version_def::kProducer, kProducerVersion).Finish();
}

}  // namespace headrace
