#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "compiler/loop_nest.h"
#include "compiler/plan.h"

namespace headrace {
namespace {

constexpr int kEndOfRun = -1;

bool IsPinnedRead(const Program& program, const Instruction& instruction) {
  return !instruction.inputs.empty() &&
         program.values[instruction.inputs[0]].kind == Value::Kind::kVariableMemory;
}

std::vector<Storage> FindViews(const Program& program) {
  std::vector<Storage> storage(program.values.size());
  for (ValueId id = 0; id < std::ssize(storage); ++id) storage[id].root = id;
  for (const Instruction& instruction : program.code) {
    if (!IsPinnedRead(program, instruction) && IsStaticView(program, instruction)) {
      storage[instruction.outputs[0]].root = storage[instruction.inputs[0]].root;
    }
  }
  return storage;
}

// Points each read that needs no copy at its variable's memory.
void AliasVariables(const Program& program, std::vector<Storage>& storage) {
  const LoopNest nest(program);
  const std::vector<int> producers = program.Producers();
  std::unordered_map<const Variable*, std::map<int, std::vector<int>>> writes;  // by segment
  std::unordered_map<ValueId, std::vector<int>> users;  // of each read, through any views
  for (int i = 0; i < std::ssize(program.code); ++i) {
    const Instruction& instruction = program.code[i];
    if (IsPinnedRead(program, instruction)) users[instruction.outputs[0]];
    for (size_t j = 0; j < instruction.inputs.size(); ++j) {
      if (IsWrite(instruction.use(j)))
        writes[program.values[instruction.inputs[j]].variable.get()][instruction.segment].push_back(
            i);
    }
    ForEachOperand(instruction, [&](ValueId value) {
      if (const auto read = users.find(storage[value].root); read != users.end())
        read->second.push_back(nest.KeptUntil(producers[read->first], i));
    });
  }
  for (const ValueId fetch : program.fetches) {
    if (const auto read = users.find(storage[fetch].root); read != users.end())
      read->second.push_back(kEndOfRun);
  }

  std::vector<ValueId> memory_of(storage.size(), kNoValue);
  for (int i = 0; i < std::ssize(program.code); ++i) {
    const Instruction& read = program.code[i];
    if (!IsPinnedRead(program, read)) continue;
    // Of a segment's writes, only the first that may follow the read can decide.
    const auto is_harmless = [&](const auto& segment) {
      const auto write = std::ranges::partition_point(
          segment.second, [&](int position) { return program.HappensBefore(position, i); });
      return write == segment.second.end() ||
             std::ranges::all_of(users[read.outputs[0]], [&](int user) {
               return user != kEndOfRun && program.HappensBefore(user, *write);
             });
    };
    if (std::ranges::all_of(writes[program.values[read.inputs[0]].variable.get()], is_harmless)) {
      memory_of[read.outputs[0]] = read.inputs[0];
    }
  }
  for (Storage& value : storage) {
    if (memory_of[value.root] != kNoValue) value.root = memory_of[value.root];
  }
}

Storage::Kind KindOf(const Value& value) {
  switch (value.kind) {
    case Value::Kind::kFeed:
      return value.facts.shape.is_known() ? Storage::Kind::kFeed : Storage::Kind::kHeap;
    case Value::Kind::kConstant:
    case Value::Kind::kVariableMemory: return Storage::Kind::kFixed;
    case Value::Kind::kVariable: return Storage::Kind::kNone;
    case Value::Kind::kComputed: break;
  }
  const bool fits_arena = IsPlain(value.facts.dtype) && value.facts.shape.is_known();
  return fits_arena ? Storage::Kind::kArena : Storage::Kind::kHeap;
}

}  // namespace

void SeparateLoopVariables(Program& program) {
  const auto is_marker = [](const Instruction& i) { return i.marker != Marker::kNone; };
  if (std::ranges::none_of(program.code, is_marker)) return;
  const std::vector<Storage> views = FindViews(program);
  std::vector<std::vector<ValueId>> open_loops;  // their variables
  for (Instruction& instruction : std::exchange(program.code, {})) {
    if (instruction.marker == Marker::kLoopBegin) open_loops.push_back(instruction.outputs);
    if (instruction.marker == Marker::kLoopEnd) {
      const std::span<const ValueId> variables = open_loops.back();
      for (size_t i = 0; i < variables.size(); ++i) {
        ValueId& next = instruction.inputs[i];
        const ValueId root = views[next].root;
        if (root == variables[i] || std::ranges::count(variables, root) == 0) continue;
        Instruction copy =
            program.NewInstruction("_Copy", instruction.node->name, instruction.device, {next});
        copy.segment = instruction.segment;
        copy.late = !program.values[next].facts.shape.is_known();
        program.values[copy.outputs[0]].facts = program.values[next].facts;
        next = program.code.emplace_back(std::move(copy)).outputs[0];
      }
      open_loops.pop_back();
    }
    program.code.push_back(std::move(instruction));
  }
}

std::vector<Storage> ResolveStorage(const Program& program) {
  std::vector<Storage> storage = FindViews(program);
  AliasVariables(program, storage);
  for (ValueId id = 0; id < std::ssize(storage); ++id) {
    if (storage[id].root == id) storage[id].kind = KindOf(program.values[id]);
    storage[id].memory = program.values[id].memory;
  }
  const std::vector<int> producers = program.Producers();
  for (const ValueId fetch : program.fetches) {
    Storage& root = storage[storage[fetch].root];
    // A loop's variable stays in the arena, where its next value can be computed over it.
    if (root.kind == Storage::Kind::kArena &&
        program.code[producers[root.root]].marker == Marker::kNone)
      root.kind = Storage::Kind::kFetch;
  }
  return storage;
}

}  // namespace headrace
