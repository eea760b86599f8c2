#include <algorithm>

#include "compiler/passes.h"

namespace headrace {
namespace {

// The value that the instruction does nothing but broadcast, or kNoValue.
ValueId BroadcastValue(const Program& program, const Instruction& instruction) {
  const std::string& op = instruction.node->op->name();
  if (instruction.late) return kNoValue;
  if (op == "Fill") return instruction.inputs[1];
  if (op != "BroadcastTo" && op != "Tile") return kNoValue;
  const Shape& from = program.values[instruction.inputs[0]].facts.shape;
  const Shape& to = program.values[instruction.outputs[0]].facts.shape;
  if (!to.is_known()) return kNoValue;
  for (int axis = -from.rank(); axis < 0; ++axis) {
    if (from.dim(axis) != 1 && from.dim(axis) != to.dim(axis)) return kNoValue;
  }
  return instruction.inputs[0];
}

}  // namespace

void FoldBroadcasts(Program& program) {
  std::vector<ValueId> sources(program.values.size(), kNoValue);
  for (Instruction& instruction : program.code) {
    if (const ValueId source = BroadcastValue(program, instruction); source != kNoValue) {
      sources[instruction.outputs[0]] = sources[source] != kNoValue ? sources[source] : source;
      continue;
    }
    const auto is_broadcast = [&](ValueId input) { return sources[input] != kNoValue; };
    if (std::ranges::none_of(instruction.inputs, is_broadcast) ||
        instruction.node->op->operand_shape_function() != nullptr ||
        !IsFusable(program, instruction)) {
      continue;
    }
    // The result keeps its shape, to which a fusable kernel broadcasts every operand.
    for (ValueId& input : instruction.inputs) {
      if (is_broadcast(input)) input = sources[input];
    }
  }
}

}  // namespace headrace
