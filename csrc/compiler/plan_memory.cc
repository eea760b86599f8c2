// Segments may run at the same time, so each has its own part of the arena, and a value that
// another segment uses keeps its place until the run ends.
#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "compiler/plan.h"

namespace headrace {
namespace {

constexpr int kEndOfRun = std::numeric_limits<int>::max();

size_t RoundUp(size_t bytes) {
  return std::max(kAlignment, (bytes + kAlignment - 1) / kAlignment * kAlignment);
}

// Best fit, over a range that starts at `base` and grows as needed.
class Allocator {
 public:
  explicit Allocator(size_t base) : end_(base) {}

  size_t end() const { return end_; }

  size_t Allocate(size_t bytes) {
    bytes = RoundUp(bytes);
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      Remove(offset, size);
      if (size > bytes) Add(offset + bytes, size - bytes);
      return offset;
    }
    size_t offset = end_;
    if (!by_offset_.empty()) {
      const auto [last, size] = *by_offset_.rbegin();
      if (last + size == end_) Remove(offset = last, size);
    }
    if (__builtin_add_overflow(offset, bytes, &end_))
      throw ResourceExhausted("OOM when planning a run");
    return offset;
  }

  void Free(size_t offset, size_t bytes) {
    bytes = RoundUp(bytes);
    if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end()) {
      bytes += next->second;
      Remove(next->first, next->second);
    }
    if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin()) {
      const auto [previous, size] = *std::prev(next);
      if (previous + size == offset) {
        Remove(offset = previous, size);
        bytes += size;
      }
    }
    Add(offset, bytes);
  }

 private:
  void Add(size_t offset, size_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  void Remove(size_t offset, size_t size) {
    by_offset_.erase(offset);
    by_size_.erase({size, offset});
  }

  size_t end_;
  std::map<size_t, size_t> by_offset_;
  std::set<std::pair<size_t, size_t>> by_size_;
};

// For each root value, the instruction after which its memory is free.
std::vector<int> LastUses(const Plan& plan) {
  const Program& program = plan.program;
  const std::vector<int> producers = program.Producers();
  std::vector<int> last = producers;
  for (const Step& step : plan.steps) {
    const Instruction& instruction = program.code[step.instruction];
    ForEachOperand(instruction, [&](ValueId value) {
      const ValueId root = plan.SlotOf(value);
      if (producers[root] < 0) return;
      const bool local = program.code[producers[root]].segment == instruction.segment;
      last[root] = std::max(last[root], local ? step.instruction : kEndOfRun);
    });
  }
  for (const ValueId fetch : program.fetches) last[plan.SlotOf(fetch)] = kEndOfRun;
  return last;
}

class MemoryPlanner {
 public:
  MemoryPlanner(Plan& plan, bool in_place)
      : plan_(plan), values_(plan.program.values), last_use_(LastUses(plan)), in_place_(in_place) {}

  void Place(const Step& step, size_t scratch_bytes, Allocator& arena) {
    const Instruction& instruction = plan_.program.code[step.instruction];
    for (const ValueId output : instruction.outputs) {
      if (output == kNoValue || !InArena(output)) continue;
      const ValueId donor = FindDonor(step, output);
      if (donor != kNoValue) last_use_[donor] = -1;
      plan_.storage[output].offset =
          donor != kNoValue ? plan_.storage[donor].offset : arena.Allocate(Bytes(output));
    }
    if (scratch_bytes > 0) {
      plan_.storage[step.scratch].offset = arena.Allocate(scratch_bytes);
      arena.Free(plan_.storage[step.scratch].offset, scratch_bytes);
    }
    const auto release = [&](ValueId value) {
      if (value == kNoValue) return;
      const ValueId root = plan_.SlotOf(value);
      if (last_use_[root] != step.instruction) return;
      last_use_[root] = -1;
      if (InArena(root)) arena.Free(plan_.storage[root].offset, Bytes(root));
      if (plan_.storage[root].kind == Storage::Kind::kHeap)
        plan_.releases[step.instruction].push_back(root);
    };
    ForEachOperand(instruction, release);
    std::ranges::for_each(instruction.outputs, release);
  }

 private:
  bool InArena(ValueId value) const { return plan_.storage[value].kind == Storage::Kind::kArena; }
  size_t Bytes(ValueId value) const { return values_[value].type().bytes(); }

  // An input that the output may overwrite: see KernelContext.
  ValueId FindDonor(const Step& step, ValueId output) const {
    const Instruction& instruction = plan_.program.code[step.instruction];
    const bool elementwise = instruction.group || instruction.node->is(Trait::kElementwise);
    if (!in_place_ || !elementwise || instruction.late || instruction.outputs.size() != 1)
      return kNoValue;
    for (const ValueId input : instruction.inputs) {
      const ValueId root = plan_.SlotOf(input);
      if (InArena(root) && last_use_[root] == step.instruction && Bytes(root) == Bytes(output) &&
          SizeOf(values_[input].facts.dtype) == SizeOf(values_[output].facts.dtype)) {
        return root;
      }
    }
    return kNoValue;
  }

  Plan& plan_;
  const std::vector<Value>& values_;
  std::vector<int> last_use_;
  bool in_place_;
};

}  // namespace

void PlanMemory(Plan& plan, std::span<const size_t> scratch_bytes, bool in_place) {
  plan.releases.resize(plan.program.code.size());
  MemoryPlanner planner(plan, in_place);
  for (const Plan::Stretch& segment : plan.segments) {
    Allocator arena(plan.arena_bytes);
    for (int i = segment.begin; i < segment.end; ++i) {
      try {
        planner.Place(plan.steps[i], scratch_bytes[i], arena);
      } catch (const Error& error) {
        throw Blame(error, *plan.program.code[plan.steps[i].instruction].node);
      }
    }
    plan.arena_bytes = arena.end();
  }
}

}  // namespace headrace
