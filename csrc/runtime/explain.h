#pragma once

#include <span>
#include <string>

#include "compiler/plan.h"
#include "graph/graph.h"

namespace headrace {

// The plan, for people: its steps, what became of the other `nodes` that it was made from, and its
// memory. It needs the graph's lock.
std::string Explain(const Plan& plan, std::span<Node* const> nodes);

}  // namespace headrace
