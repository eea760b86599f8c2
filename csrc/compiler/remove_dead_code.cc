#include <algorithm>
#include <ranges>

#include "compiler/passes.h"

namespace headrace {
namespace {

void Renumber(Program& program) {
  std::vector<ValueId> numbers(program.values.size(), kNoValue);
  std::vector<Value> values;
  const auto renumber = [&](ValueId& id) {
    if (id == kNoValue) return;
    if (numbers[id] == kNoValue) {
      numbers[id] = static_cast<ValueId>(values.size());
      values.push_back(std::move(program.values[id]));
    }
    id = numbers[id];
  };
  std::ranges::for_each(program.feeds, renumber);
  for (Instruction& instruction : program.code) {
    ForEachOperand(instruction, renumber);
    std::ranges::for_each(instruction.outputs, renumber);
    instruction.done = kNoValue;  // which only an instruction made after CutSegments still has
  }
  std::ranges::for_each(program.fetches, renumber);
  std::ranges::for_each(program.targets, renumber);
  program.values = std::move(values);
}

}  // namespace

void RemoveDeadCode(Program& program) {
  std::vector<bool> used(program.values.size());
  for (const ValueId fetch : program.fetches) used[fetch] = true;
  for (const ValueId target : program.targets) used[target] = true;
  const auto is_needed = [&](const Instruction& instruction) {
    return instruction.node->is(Trait::kStateful) || instruction.late ||
           std::ranges::any_of(instruction.outputs, [&](ValueId output) { return used[output]; });
  };
  for (const Instruction& instruction : std::views::reverse(program.code)) {
    if (is_needed(instruction))
      ForEachOperand(instruction, [&](ValueId value) { used[value] = true; });
  }
  program.Rewrite(is_needed);
  Renumber(program);
}

}  // namespace headrace
