// An instruction shares a segment only with those that wait for exactly the same blocking ops, so
// a segment that is suspended never holds up work that could go on, and cannot cause a deadlock.
// A loop counts as one instruction. A GPU's instructions are in the segments of its host, which
// only has to put them in the stream.
#include <algorithm>
#include <map>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {

void CutSegments(Program& program) {
  const std::vector<int> producers = program.Producers();
  // A key comes after those of its dependencies, whose waits are subsets of its own.
  using Key = std::pair<IndexSet, const Device*>;
  std::map<Key, int> numbers;
  std::vector<std::map<Key, int>::iterator> keys;
  int num_waits = 0;
  const LoopNest nest(program);
  for (int i = 0; i < std::ssize(program.code); i = nest.Last(i) + 1) {
    const auto together = std::span(program.code).subspan(i, nest.Last(i) - i + 1);
    IndexSet waits;
    for (const Instruction& instruction : together) {
      ForEachDependency(instruction, [&](ValueId value) {
        const int producer = producers[value];
        if (producer >= 0 && producer < i) waits |= keys[producer]->first.first;
      });
    }
    if (std::ranges::any_of(together, &Instruction::may_wait)) waits.insert(num_waits++);
    keys.insert(keys.end(), together.size(),
                numbers.try_emplace({std::move(waits), &together[0].device->host()}).first);
  }
  for (auto& [key, number] : numbers) {
    number = static_cast<int>(program.segments.size());
    program.segments.emplace_back();
  }

  for (size_t i = 0; i < program.code.size(); ++i) {
    Instruction& instruction = program.code[i];
    instruction.segment = keys[i]->second;
    ForEachDependency(instruction, [&](ValueId value) {
      if (producers[value] < 0 || keys[producers[value]] == keys[i]) return;
      program.segments[instruction.segment].predecessors.push_back(keys[producers[value]]->second);
    });
    instruction.after = {};
    instruction.done = kNoValue;
  }
  for (Segment& segment : program.segments) {
    std::vector<int>& predecessors = segment.predecessors;
    std::ranges::sort(predecessors);
    predecessors.erase(std::unique(predecessors.begin(), predecessors.end()), predecessors.end());
    for (const int predecessor : predecessors) {
      segment.ancestors |= program.segments[predecessor].ancestors;
      segment.ancestors.insert(predecessor);
    }
  }
}

}  // namespace headrace
