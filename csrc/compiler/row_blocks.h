// The kernel of the op `_Rows`, which takes one block of rows after another through a small plan.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/program.h"

namespace headrace {

struct RowGroup {
  // Its feeds and fetches are the kernel's inputs and outputs. It has no guards, loops or state.
  Program program;
  int64_t rows = 0;
  // By value. The first axis of one that is cut is a multiple of `rows`. A fetch that is not cut is
  // the sum of what the blocks give.
  std::vector<bool> is_cut;
};

// Null if the rows are too few or too long to gain by it, or if a member cannot be bound.
std::shared_ptr<const BoundKernel> BindRowBlocks(RowGroup group);

}  // namespace headrace
