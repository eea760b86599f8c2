#pragma once

#include <string>

#include "graph/graph.h"

namespace headrace {

// A serialized MetaGraphDef with nothing but the collections of the graph's branches and loops.
// TensorFlow needs those to take gradients through what it imports.
std::string EncodeContextDefs(Graph& graph);

}  // namespace headrace
