// Adding a call, or a functional If, While or Case, as if it were one node.
#pragma once

#include <string_view>

#include "graph/graph.h"

namespace headrace {

// Whether `op` is such a thing: one of those ops, or a function in the graph's library.
bool IsCall(const Graph& graph, std::string_view op);

// Adds the plain nodes that stand for it, named under its name. Returns the IdentityN or NoOp that
// has its name and its outputs. If this throws, it adds nothing.
Node* AddCall(Graph& graph, NodeSpec spec);

}  // namespace headrace
