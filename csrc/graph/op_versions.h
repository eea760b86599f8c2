// What the ops of other versions of TensorFlow are in terms of ours.
#pragma once

#include <string_view>
#include <vector>

#include "graph/node_def.h"

namespace headrace {

// Whether the op is not registered, but UpdateOpVersions replaces it with one that is.
bool IsSupersededOp(std::string_view op);
// `producer` is the GraphDef version that the nodes were written in. Each keeps its name.
void UpdateOpVersions(std::vector<NodeDef>& nodes, int producer);

}  // namespace headrace
