#pragma once

#include <memory>
#include <vector>

#include "graph/node_info.h"

namespace headrace {

// Elementwise nodes that run as one kernel, the op `_Fused`. Every member's result has the same
// shape, and the group's inputs broadcast to it by NumPy's rules. Values are numbered: first the
// inputs, then the result of each member.
struct FusedGroup {
  struct Member {
    std::shared_ptr<const NodeInfo> node;
    std::vector<int> operands;  // values that come before this member's
  };

  int num_inputs = 0;
  std::vector<Member> members;
  std::vector<int> outputs;  // results of members, each at most once; the last member's is one
};

}  // namespace headrace
