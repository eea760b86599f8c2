#pragma once

#include <string>

#include "graph/graph.h"

namespace headrace {

// A serialized CondContextDef, whose nested contexts are the graph's outermost branches and loops.
// TensorFlow needs them in a MetaGraph, to take gradients through what it imports.
std::string EncodeContextDefs(Graph& graph);

}  // namespace headrace
