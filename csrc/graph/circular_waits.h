#pragma once

#include <vector>

#include "graph/node_def.h"

namespace headrace {

// When TensorFlow 1 differentiates a loop under control dependencies, the counter and the stacks
// that it adds to the loop wait for those, even if they need the loop's own result, as the updates
// of a batch norm after an RNN do. There the counter runs later than the other variables. Here a
// loop runs as a whole, so this removes such waits. The rest of the gradient keeps them.
void RemoveCircularWaits(std::vector<NodeDef>& nodes);

}  // namespace headrace
