#pragma once

#include <algorithm>

#include "compiler/program.h"

namespace headrace {

// Whether the instruction is a matrix product that rounds alike however its operands are stored.
// The method for a narrower one depends on that.
inline bool IsWideProduct(const Program& program, const Instruction& instruction) {
  constexpr int64_t kNarrowest = 33;
  const std::string& op = instruction.node->op->name();
  if (instruction.late || (op != "MatMul" && op != "BatchMatMul" && op != "BatchMatMulV2"))
    return false;
  const ValueFacts& result = program.values[instruction.outputs[0]].facts;
  return (result.dtype == DType::kFloat32 || result.dtype == DType::kFloat64) &&
         std::min(result.shape.dim(-2), result.shape.dim(-1)) >= kNarrowest;
}

}  // namespace headrace
