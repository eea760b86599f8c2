// Graphs, nodes and op signatures as serialized GraphDefs, NodeDefs and OpDefs.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "graph/graph.h"

namespace headrace {

// `inputs` are spelled "node", "node:1" and, last, "^node".
std::string EncodeNodeDef(const NodeInfo& node, std::span<const std::string> inputs,
                          std::string_view device);
std::string EncodeNodeDef(const Node& node);

// Of nodes that are serialized already. Throws InvalidArgument beyond the format's limit of 2 GB.
std::string EncodeGraphDef(std::span<const std::string> node_defs);
std::string EncodeGraphDef(Graph& graph);
std::string EncodeVersionDef();

std::string EncodeOpDef(const OpDef& op);
std::string EncodeOpList(std::span<const OpDef* const> ops);

}  // namespace headrace
