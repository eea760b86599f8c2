#include <algorithm>
#include <utility>

#include "compiler/passes.h"

namespace headrace {

void SinkViews(Program& program) {
  const auto facts = [&](ValueId id) -> const ValueFacts& { return program.values[id].facts; };
  const auto is_array = [&](ValueId id) { return !facts(id).shape.is_scalar(); };
  std::vector<int> producers(program.values.size(), -1);  // in the new code
  const auto emit = [&](Instruction instruction) {
    producers.resize(program.values.size(), -1);
    for (const ValueId output : instruction.outputs) {
      if (output != kNoValue) producers[output] = static_cast<int>(program.code.size());
    }
    program.code.push_back(std::move(instruction));
  };
  // The instruction that makes `id` a view of an elementwise result, if there is one.
  const auto find_view = [&](ValueId id) -> const Instruction* {
    if (producers[id] < 0) return nullptr;
    const Instruction& view = program.code[producers[id]];
    if (view.late || !view.node->is(Trait::kView) || producers[view.inputs[0]] < 0) return nullptr;
    return IsFusable(program, program.code[producers[view.inputs[0]]]) ? &view : nullptr;
  };

  for (Instruction& instruction : std::exchange(program.code, {})) {
    const auto array = std::ranges::find_if(instruction.inputs, is_array);
    const Instruction* found =
        std::ranges::count_if(instruction.inputs, is_array) == 1 ? find_view(*array) : nullptr;
    if (found == nullptr || !IsFusable(program, instruction) ||
        program.values[instruction.outputs[0]].type() != program.values[*array].type()) {
      emit(std::move(instruction));
      continue;
    }
    Instruction view = *found;
    view.guard = instruction.guard;
    view.segment = instruction.segment;
    const ValueId result = program.AddValue(facts(*array).dtype);
    program.values[result].facts.shape = facts(view.inputs[0]).shape;
    *array = std::exchange(view.inputs[0], result);
    view.outputs[0] = std::exchange(instruction.outputs[0], result);
    emit(std::move(instruction));
    emit(std::move(view));
  }
}

}  // namespace headrace
