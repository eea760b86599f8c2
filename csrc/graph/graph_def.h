// Graphs as serialized GraphDefs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/function.h"

namespace headrace {

// The GraphDef version of TensorFlow 1.15, whose ops these are.
inline constexpr int kProducerVersion = 134;

struct GraphDef {
  std::vector<NodeDef> nodes;
  FunctionLibrary library;
  int producer = 0;
};

// Throws InvalidArgument for damaged input.
GraphDef DecodeGraphDef(std::string_view bytes, DecodeBudget& budget);

// Of nodes that are serialized already. Throws InvalidArgument beyond the format's limit of 2 GB.
std::string EncodeGraphDef(std::span<const std::string> node_defs,
                           const FunctionLibrary& library = {});
// Of the nodes from `first` on. `with_shapes` gives each the attribute _output_shapes.
std::string EncodeGraphDef(Graph& graph, bool with_shapes = false, int first = 0);
std::string EncodeVersionDef();

}  // namespace headrace
