#pragma once

#include "graph/while_loop.h"

namespace headrace {

// Finds the branches and loops that the nodes from `first_node` on make up, and gives them contexts
// inside `outer`, as if they had been built here. Gradients can then be taken through them. It goes
// by the edges alone, so it serves a bare GraphDef as well as a MetaGraph.
void RecoverContexts(Graph& graph, int first_node, ControlContext* outer);

}  // namespace headrace
