// `maximum_iterations` gives a loop a second counter, which usually counts just like the first.
#include <algorithm>
#include <numeric>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

// Whether two instructions do the same, if `x` in the first and `y` in the second are equal.
bool StepAlike(const Instruction& a, ValueId x, const Instruction& b, ValueId y) {
  return a.node->op == b.node->op && a.node->is(Trait::kElementwise) &&
         !a.node->is(Trait::kStateful) && a.node->attrs == b.node->attrs && a.guard == b.guard &&
         std::ranges::equal(a.inputs, b.inputs, [&](ValueId first, ValueId second) {
           return first == second || (first == x && second == y);
         });
}

void RemoveVariable(Instruction& marker, std::ptrdiff_t index) {
  marker.inputs.erase(marker.inputs.begin() + index);
  if (!marker.outputs.empty()) marker.outputs.erase(marker.outputs.begin() + index);
  std::vector<DType> types = marker.node->attr("T").AsTypes();
  types.erase(types.begin() + index);
  marker.node = MakeNodeInfo(*marker.node->op, marker.node->name, {}, types);
}

}  // namespace

void MergeCounters(Program& program) {
  const LoopNest nest(program);
  const std::vector<int> producers = program.Producers();
  std::vector<ValueId> replacements(program.values.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  for (int position = 0; position < std::ssize(program.code); ++position) {
    Instruction& begin = program.code[position];
    if (begin.marker != Marker::kLoopBegin) continue;
    Instruction& end = program.code[nest.Last(position)];
    const auto are_equal = [&](std::ptrdiff_t i, std::ptrdiff_t j) {
      const int first = producers[end.inputs[i]];
      const int second = producers[end.inputs[j]];
      return begin.inputs[i] == begin.inputs[j] && first >= 0 && second >= 0 &&
             StepAlike(program.code[first], begin.outputs[i], program.code[second],
                       begin.outputs[j]);
    };
    for (std::ptrdiff_t j = std::ssize(begin.inputs) - 1; j > 0; --j) {
      std::ptrdiff_t i = 0;
      while (i < j && !are_equal(i, j)) ++i;
      if (i == j) continue;
      replacements[begin.outputs[j]] = begin.outputs[i];
      RemoveVariable(begin, j);
      RemoveVariable(end, j);
    }
  }
  const auto replace = [&](ValueId& value) {
    while (value != replacements[value]) value = replacements[value];
  };
  for (Instruction& instruction : program.code) ForEachOperand(instruction, replace);
  std::ranges::for_each(program.fetches, replace);
  std::ranges::for_each(program.targets, replace);
}

}  // namespace headrace
