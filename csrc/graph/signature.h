#pragma once

#include <vector>

#include "graph/graph.h"

namespace headrace {

// What a run takes from a graph and asks of it.
struct Signature {
  std::vector<Output> feeds;
  std::vector<Output> fetches;
  std::vector<Node*> targets;

  bool operator==(const Signature&) const = default;
};

}  // namespace headrace
