// Which instructions can be computed a few rows at a time. A row is a step along the first axis.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/program.h"

namespace headrace {

// The instruction's kernel may be bound to any stretch of the rows of its cut inputs, and to the
// whole of the others. It then gives the same stretch of each output, or else a term of their sum.
struct RowRule {
  int64_t rows = 0;
  std::vector<bool> is_cut;  // by input
  bool sums = false;
  int64_t shared_elements = 0;  // of a matrix that every block reads, or adds to
};

std::optional<RowRule> FindRowRule(const Program& program, const Instruction& instruction);

}  // namespace headrace
