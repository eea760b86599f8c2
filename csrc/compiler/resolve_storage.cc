#include <algorithm>
#include <unordered_map>

#include "compiler/plan.h"

namespace headrace {
namespace {

constexpr int kEndOfRun = -1;

bool IsPinnedRead(const Program& program, const Instruction& instruction) {
  return !instruction.inputs.empty() &&
         program.values[instruction.inputs[0]].kind == Value::Kind::kVariableMemory;
}

bool IsStaticView(const Program& program, const Instruction& instruction) {
  if (instruction.late || instruction.inputs.empty() || instruction.outputs.size() != 1 ||
      instruction.outputs[0] == kNoValue) {
    return false;
  }
  return IsView(*instruction.node, program.values[instruction.inputs[0]].facts.shape,
                program.values[instruction.outputs[0]].facts.shape);
}

// Points each read that needs no copy at its variable's memory.
void AliasVariables(const Program& program, std::vector<Storage>& storage) {
  std::unordered_map<const Variable*, std::vector<int>> writes;
  std::unordered_map<ValueId, std::vector<int>> users;  // of each read, through any views
  for (int i = 0; i < std::ssize(program.code); ++i) {
    const Instruction& instruction = program.code[i];
    if (IsPinnedRead(program, instruction)) users[instruction.outputs[0]];
    for (size_t j = 0; j < instruction.inputs.size(); ++j) {
      if (IsWrite(instruction.use(j)))
        writes[program.values[instruction.inputs[j]].variable.get()].push_back(i);
    }
    ForEachOperand(instruction, [&](ValueId value) {
      if (const auto read = users.find(storage[value].root); read != users.end())
        read->second.push_back(i);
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
    const auto is_harmless = [&](int write) {
      return program.HappensBefore(write, i) ||
             std::ranges::all_of(users[read.outputs[0]], [&](int user) {
               return user != kEndOfRun && program.HappensBefore(user, write);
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
    case Value::Kind::kFeed: return Storage::Kind::kFeed;
    case Value::Kind::kConstant:
    case Value::Kind::kVariableMemory: return Storage::Kind::kFixed;
    case Value::Kind::kVariable: return Storage::Kind::kNone;
    case Value::Kind::kComputed: break;
  }
  const bool fits_arena = IsPlain(value.facts.dtype) && value.facts.shape.is_known();
  return fits_arena ? Storage::Kind::kArena : Storage::Kind::kHeap;
}

}  // namespace

std::vector<Storage> ResolveStorage(const Program& program) {
  std::vector<Storage> storage(program.values.size());
  for (ValueId id = 0; id < std::ssize(storage); ++id) storage[id].root = id;
  for (const Instruction& instruction : program.code) {
    if (!IsPinnedRead(program, instruction) && IsStaticView(program, instruction)) {
      storage[instruction.outputs[0]].root = storage[instruction.inputs[0]].root;
    }
  }
  AliasVariables(program, storage);
  for (ValueId id = 0; id < std::ssize(storage); ++id) {
    if (storage[id].root == id) storage[id].kind = KindOf(program.values[id]);
  }
  for (const ValueId fetch : program.fetches) {
    Storage& root = storage[storage[fetch].root];
    if (root.kind == Storage::Kind::kArena) root.kind = Storage::Kind::kFetch;
  }
  return storage;
}

}  // namespace headrace
