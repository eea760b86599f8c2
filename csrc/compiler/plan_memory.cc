// Segments may run at the same time, so each has its own part of the arena, and a value that
// another segment uses keeps its place until the run ends.
#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "base/range_allocator.h"
#include "compiler/loop_nest.h"
#include "compiler/plan.h"

namespace headrace {
namespace {

constexpr int kEndOfRun = std::numeric_limits<int>::max();

using Arenas = std::map<Accelerator*, RangeAllocator>;

// For each root value, the instruction after which its memory is free.
std::vector<int> LastUses(const Plan& plan, const LoopNest& nest) {
  const Program& program = plan.program;
  const std::vector<int> producers = program.Producers();
  std::vector<int> last = producers;
  for (const Step& step : plan.steps) {
    const Instruction& instruction = program.code[step.instruction];
    ForEachOperand(instruction, [&](ValueId value) {
      const ValueId root = plan.SlotOf(value);
      if (producers[root] < 0) return;
      const bool local = program.code[producers[root]].segment == instruction.segment;
      last[root] = std::max(last[root],
                            local ? nest.KeptUntil(producers[root], step.instruction) : kEndOfRun);
    });
    if (instruction.marker != Marker::kLoopBegin) continue;
    for (const ValueId variable : instruction.outputs) last[variable] = nest.Last(step.instruction);
  }
  for (const ValueId fetch : program.fetches) last[plan.SlotOf(fetch)] = kEndOfRun;
  return last;
}

// The next value of a loop's variable, which would best be computed over the present one.
struct Successor {
  ValueId variable;
  int variable_last_use;  // within an iteration
};

std::unordered_map<ValueId, Successor> FindSuccessors(const Plan& plan, const LoopNest& nest) {
  std::unordered_map<ValueId, Successor> successors;
  for (const Plan::Loop& loop : plan.loops) {
    const int begin = plan.steps[loop.begin].instruction;
    std::unordered_map<ValueId, int> last_uses;
    std::set<ValueId> from_body;
    bool in_body = false;
    for (const Step& step : std::span(plan.steps).subspan(loop.begin, loop.end - loop.begin)) {
      const Instruction& instruction = plan.program.code[step.instruction];
      ForEachOperand(instruction,
                     [&](ValueId value) { last_uses[plan.SlotOf(value)] = step.instruction; });
      if (nest.Around(step.instruction) != begin) continue;
      in_body |= instruction.marker == Marker::kLoopTest;
      if (in_body && instruction.marker == Marker::kNone)
        from_body.insert(instruction.outputs.begin(), instruction.outputs.end());
    }
    const std::vector<ValueId>& variables = plan.program.code[begin].outputs;
    for (size_t i = 0; i < variables.size(); ++i) {
      const ValueId next = plan.steps[loop.end].inputs[i];
      if (from_body.contains(next))
        successors.try_emplace(next, Successor{variables[i], last_uses[variables[i]]});
    }
  }
  return successors;
}

// What must be copied into the loop's variables from the inputs of `step`.
std::vector<Plan::Carry> Carries(const Plan& plan, const Plan::Loop& loop, int step) {
  const std::vector<ValueId>& values = plan.program.code[plan.steps[step].instruction].inputs;
  std::vector<Plan::Carry> carries;
  for (size_t i = 0; i < values.size(); ++i) {
    const Storage& from = plan.storage[plan.SlotOf(values[i])];
    const Storage& to = plan.storage[plan.steps[loop.begin].outputs[i]];
    size_t bytes = 0;
    if (to.kind == Storage::Kind::kArena) {
      bytes = plan.program.values[to.root].type().bytes();
      if (bytes == 0 || (from.kind == to.kind && from.offset == to.offset)) continue;
    }
    carries.push_back({values[i], from.root, to.root, bytes, to.memory});
  }
  return carries;
}

class MemoryPlanner {
 public:
  MemoryPlanner(Plan& plan, bool in_place)
      : plan_(plan), values_(plan.program.values), in_place_(in_place) {
    const LoopNest nest(plan.program);
    last_use_ = LastUses(plan, nest);
    if (in_place) successors_ = FindSuccessors(plan, nest);
  }

  void Place(Step& step, size_t scratch_bytes, Arenas& arenas) {
    const Instruction& instruction = plan_.program.code[step.instruction];
    for (const ValueId output : instruction.outputs) {
      if (output == kNoValue || !InArena(output)) continue;
      Storage& storage = plan_.storage[output];
      storage.bytes = Bytes(output);
      if (const ValueId variable = FindPredecessor(step, output); variable != kNoValue) {
        storage.offset = plan_.storage[variable].offset;
        last_use_[output] = -1;
        continue;
      }
      const ValueId donor = FindDonor(step, output);
      if (donor != kNoValue) last_use_[donor] = -1;
      storage.offset = donor != kNoValue ? plan_.storage[donor].offset
                                         : arenas.at(storage.memory).Allocate(storage.bytes);
    }
    if (scratch_bytes > 0) {
      Storage& scratch = plan_.storage[step.scratch];
      scratch.bytes = scratch_bytes;
      scratch.offset = arenas.at(scratch.memory).Allocate(scratch_bytes);
      arenas.at(scratch.memory).Free(scratch.offset, scratch_bytes);
    }
    const auto release = [&](ValueId value) {
      if (value == kNoValue) return;
      const ValueId root = plan_.SlotOf(value);
      if (last_use_[root] != step.instruction) return;
      last_use_[root] = -1;
      const Storage& storage = plan_.storage[root];
      if (InArena(root)) arenas.at(storage.memory).Free(storage.offset, Bytes(root));
      if (storage.kind == Storage::Kind::kHeap) plan_.releases[step.instruction].push_back(root);
    };
    ForEachOperand(instruction, release);
    std::ranges::for_each(instruction.outputs, release);
    if (instruction.marker == Marker::kLoopEnd) {
      const Plan::Loop& loop = plan_.loops[step.loop];
      for (int i = loop.begin; i < loop.end; ++i) {
        const Instruction& inside = plan_.program.code[plan_.steps[i].instruction];
        ForEachOperand(inside, release);
        std::ranges::for_each(inside.outputs, release);
      }
    }
    if (instruction.marker == Marker::kNone && !plan_.releases[step.instruction].empty())
      step.kind = Step::Kind::kGeneral;
  }

 private:
  bool InArena(ValueId value) const { return plan_.storage[value].kind == Storage::Kind::kArena; }
  size_t Bytes(ValueId value) const { return values_[value].type().bytes(); }

  // See KernelContext.
  bool MayOverwrite(const Step& step, ValueId input, ValueId output) const {
    const Instruction& instruction = plan_.program.code[step.instruction];
    if (instruction.node->is(Trait::kAccumulates)) {
      const std::span<const int32_t> slots(step.inputs, instruction.inputs.size());
      return in_place_ && slots.back() == input && std::ranges::count(slots, input) == 1;
    }
    const bool elementwise = instruction.group || instruction.node->is(Trait::kElementwise);
    return in_place_ && elementwise && !instruction.late && instruction.outputs.size() == 1 &&
           Bytes(input) == Bytes(output) &&
           SizeOf(values_[input].facts.dtype) == SizeOf(values_[output].facts.dtype);
  }

  // An input whose memory the output can take over.
  ValueId FindDonor(const Step& step, ValueId output) const {
    for (const ValueId input : plan_.program.code[step.instruction].inputs) {
      const ValueId root = plan_.SlotOf(input);
      if (InArena(root) && last_use_[root] == step.instruction && MayOverwrite(step, root, output))
        return root;
    }
    return kNoValue;
  }

  // The loop variable that the output is the next value of, if its present one is no longer needed.
  ValueId FindPredecessor(const Step& step, ValueId output) const {
    const auto found = successors_.find(output);
    if (found == successors_.end()) return kNoValue;
    const auto [variable, last_use] = found->second;
    if (!InArena(variable) || last_use > step.instruction) return kNoValue;
    return last_use < step.instruction || MayOverwrite(step, variable, output) ? variable
                                                                               : kNoValue;
  }

  Plan& plan_;
  const std::vector<Value>& values_;
  std::vector<int> last_use_;
  std::unordered_map<ValueId, Successor> successors_;
  bool in_place_;
};

}  // namespace

void PlanMemory(Plan& plan, std::span<const size_t> scratch_bytes, bool in_place) {
  plan.releases.resize(plan.program.code.size());
  MemoryPlanner planner(plan, in_place);
  for (const Plan::Stretch& segment : plan.segments) {
    Arenas arenas = {{nullptr, RangeAllocator(plan.arena_bytes)}};
    for (const Plan::Gpu& gpu : plan.gpus) arenas.emplace(gpu.memory, gpu.arena_bytes);
    for (int i = segment.begin; i < segment.end; ++i) {
      try {
        planner.Place(plan.steps[i], scratch_bytes[i], arenas);
      } catch (const Error& error) {
        throw Blame(error, *plan.program.code[plan.steps[i].instruction].node);
      }
    }
    plan.arena_bytes = arenas.at(nullptr).end();
    for (Plan::Gpu& gpu : plan.gpus) gpu.arena_bytes = arenas.at(gpu.memory).end();
  }
  for (Plan::Loop& loop : plan.loops) {
    loop.initial = Carries(plan, loop, loop.begin);
    loop.next = Carries(plan, loop, loop.end);
    plan.steps[loop.end].length = loop.end - loop.begin;
    plan.steps[loop.end].carries = !loop.next.empty();
  }
}

}  // namespace headrace
