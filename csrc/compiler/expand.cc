#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "compiler/passes.h"
#include "graph/expansion.h"

namespace headrace {
namespace {

// Each piece takes its guard, device and place from `whole`.
std::vector<Instruction> Pieces(Program& program, const Instruction& whole) {
  std::vector<Expansion::Input> inputs;
  std::vector<std::vector<ValueId>> values;  // by node
  for (const ValueId id : whole.inputs) {
    const Value& value = program.values[id];
    inputs.push_back({value.type(), value.is_constant() ? value.tensor : Tensor()});
    values.push_back({id});
  }
  Expansion expansion(*whole.node, inputs);
  const auto value_of = [&](Output output) { return values[output.node->id()][output.index]; };

  std::vector<Instruction> pieces;
  const auto add = [&](Instruction parts) {
    Instruction& piece = pieces.emplace_back(whole);
    piece.node = std::move(parts.node);
    piece.inputs = std::move(parts.inputs);
    return piece.outputs = std::move(parts.outputs);
  };
  for (int id = std::ssize(inputs); id < expansion.graph.num_nodes(); ++id) {
    const Node& node = *expansion.graph.node(id);
    if (node.op().has(Trait::kConstant)) {
      values.push_back({program.AddConstant(node.attr("value").AsTensor())});
      continue;
    }
    std::vector<ValueId> operands;
    for (const Output& input : node.inputs()) operands.push_back(value_of(input));
    values.push_back(add(program.NewInstruction(node.info(), whole.device, std::move(operands))));
  }
  for (size_t i = 0; i < whole.outputs.size(); ++i) {
    add(program.NewInstruction("Identity", whole.node->name, whole.device,
                               {value_of(expansion.outputs[i])}));
    pieces.back().outputs = {whole.outputs[i]};
  }
  return pieces;
}

bool IsExpandable(const Instruction& instruction) {
  return instruction.node->op->expansion_function() != nullptr && !instruction.late;
}

}  // namespace

bool Expand(Program& program) {
  if (std::ranges::none_of(program.code, IsExpandable)) return false;
  bool expanded = false;
  for (Instruction& instruction : std::exchange(program.code, {})) {
    if (IsExpandable(instruction)) {
      try {
        std::ranges::move(Pieces(program, instruction), std::back_inserter(program.code));
        expanded = true;
        continue;
      } catch (const Error&) {
        instruction.late = true;  // so that it fails in its turn
      }
    }
    program.code.push_back(std::move(instruction));
  }
  return expanded;
}

}  // namespace headrace
