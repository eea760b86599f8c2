// What the ops of other versions of TensorFlow are in terms of ours.
#pragma once

#include <string_view>
#include <vector>

#include "graph/node_def.h"

namespace headrace {

// The registered op that does the work of `op`, and has its outputs. Most are their own.
std::string_view CurrentOp(std::string_view op);
// Whether TensorFlow infers shapes for the op that its kernel does not give. Neither side can then
// take the other's word for them.
bool HasDisputedShapes(std::string_view op);
// `producer` is the GraphDef version that the nodes were written in. Each keeps its name.
void UpdateOpVersions(std::vector<NodeDef>& nodes, int producer);
// The part of that which needs a node's inputs. Throws if what the node asks for has no like here.
void FitToInputs(NodeSpec& spec);

}  // namespace headrace
