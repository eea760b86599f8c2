// An iterator's elements often have sizes that the graph does not know, as a last batch has. All
// that depends on them would be bound late, and never fused. So a run takes them first, in a plan
// of its own, and feeds them to the rest, which is then specialized as it is for any feed.
#pragma once

#include <vector>

#include "compiler/program.h"
#include "graph/signature.h"

namespace headrace {

// The tensors that are worth computing first, and can be. `program` is the signature's.
std::vector<Output> FindPrologue(const Graph& graph, const Signature& signature,
                                 const Program& program);

}  // namespace headrace
