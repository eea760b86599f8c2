#pragma once

#include <string_view>

#include "graph/op_registry.h"

namespace headrace {

// An op whose kernel may call the program that embeds the engine. It is marked stateful because
// folding it would do so under the graph's lock, where waiting for a lock of the host's own, such
// as Python's, could deadlock.
inline OpDef& AddHostOp(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Is(Trait::kStateful);
}

}  // namespace headrace
