#include <algorithm>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {

void NoteEffects(Program& program) {
  const LoopNest nest(program);
  const std::vector<int> producers = program.Producers();
  // For each instruction, the position of the last stateful one that it is, or depends on.
  std::vector<int> last_effects(program.code.size(), -1);
  for (int i = 0; i < std::ssize(program.code); ++i) {
    Instruction& instruction = program.code[i];
    int& last = last_effects[i];
    ForEachDependency(instruction, [&](ValueId value) {
      if (producers[value] >= 0) last = std::max(last, last_effects[producers[value]]);
    });
    for (int loop = nest.Around(i); loop != LoopNest::kNoLoop; loop = nest.Around(loop)) {
      if (loop < last) ++instruction.loops_with_effects;
    }
    if (instruction.node->is(Trait::kStateful) && instruction.marker != Marker::kLoopBegin)
      last = i;
  }
}

}  // namespace headrace
