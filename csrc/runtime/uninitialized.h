#pragma once

#include "compiler/program.h"
#include "graph/graph.h"

namespace headrace {

// If `error` is that of an uninitialized variable, adds all of those that the program needs, each
// with the line that made it. Any other error is returned as it is.
Error WithAllUninitialized(const Error& error, const Program& program, const Graph& graph);

}  // namespace headrace
