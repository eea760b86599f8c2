#include <numeric>
#include <string_view>
#include <unordered_map>

#include "compiler/passes.h"

namespace headrace {
namespace {

size_t Mix(size_t seed, size_t value) {
  return (seed ^ value) * 0x9e3779b97f4a7c15U + (seed >> 29);
}

// Equal small constants become one value, so that the instructions that use them can be equal.
void MergeConstants(const Program& program, std::vector<ValueId>& replacements) {
  constexpr size_t kLargestCompared = 256;
  std::unordered_multimap<std::string_view, ValueId> by_bytes;
  for (ValueId id = 0; id < std::ssize(program.values); ++id) {
    const Tensor& tensor = program.values[id].tensor;
    if (!program.values[id].is_constant() || !IsPlain(tensor.dtype()) ||
        tensor.bytes() > kLargestCompared)
      continue;
    const std::string_view bytes(tensor.data<char>(), tensor.bytes());
    for (auto [same, end] = by_bytes.equal_range(bytes); same != end; ++same) {
      if (program.values[same->second].tensor.type() == tensor.type())
        replacements[id] = same->second;
    }
    if (replacements[id] == id) by_bytes.emplace(bytes, id);
  }
}

bool ReadsVariable(const Program& program, const Instruction& instruction) {
  if (instruction.inputs.empty()) return false;
  const Value::Kind kind = program.values[instruction.inputs[0]].kind;
  return kind == Value::Kind::kVariable || kind == Value::Kind::kVariableMemory;
}

bool ChangesNothing(const Program& program, const Instruction& instruction) {
  if (instruction.late || instruction.inputs.empty() || instruction.outputs.size() != 1)
    return false;
  // As is left of a loop's condition when its counters have been merged.
  if (instruction.node->op->name() == "LogicalAnd")
    return instruction.inputs[0] == instruction.inputs[1];
  const Shape& input = program.values[instruction.inputs[0]].facts.shape;
  const Shape& output = program.values[instruction.outputs[0]].facts.shape;
  return input == output && IsView(*instruction.node, input, output);
}

// Instructions that have been seen, by what they compute.
class Expressions {
 public:
  // The outputs of an earlier instruction that computes the same, or null.
  const std::vector<ValueId>* FindOrAdd(const Instruction& instruction) {
    size_t hash = std::hash<const OpDef*>()(instruction.node->op);
    ForEachOperand(instruction, [&](ValueId value) { hash = Mix(hash, value); });
    hash = Mix(hash, instruction.segment);
    for (auto [same, end] = seen_.equal_range(hash); same != end; ++same) {
      const Instruction& other = same->second;
      if (other.node->op == instruction.node->op && other.inputs == instruction.inputs &&
          other.guard == instruction.guard && other.segment == instruction.segment &&
          other.node->attrs == instruction.node->attrs) {
        return &other.outputs;
      }
    }
    seen_.emplace(hash, instruction);
    if (!loops_.empty()) loops_.back().emplace_back(hash, instruction.outputs);
    return nullptr;
  }

  // What a loop computes is forgotten at its end, since it may not have run.
  void Pass(Marker marker) {
    if (marker == Marker::kLoopBegin) loops_.emplace_back();
    if (marker != Marker::kLoopEnd) return;
    for (const auto& [hash, outputs] : loops_.back()) {
      auto same = seen_.equal_range(hash).first;
      while (same->second.outputs != outputs) ++same;
      seen_.erase(same);
    }
    loops_.pop_back();
  }

 private:
  std::vector<std::vector<std::pair<size_t, std::vector<ValueId>>>> loops_;  // that are open
  std::unordered_multimap<size_t, Instruction> seen_;
};

}  // namespace

void Simplify(Program& program) {
  std::vector<ValueId> replacements(program.values.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  MergeConstants(program, replacements);
  Expressions expressions;
  program.Rewrite([&](Instruction& instruction) {
    ForEachOperand(instruction, [&](ValueId& value) { value = replacements[value]; });
    expressions.Pass(instruction.marker);
    if (instruction.node->is(Trait::kStateful) || ReadsVariable(program, instruction)) return true;
    const std::vector<ValueId>* equal = ChangesNothing(program, instruction)
                                            ? &instruction.inputs
                                            : expressions.FindOrAdd(instruction);
    if (equal == nullptr) return true;
    for (size_t i = 0; i < instruction.outputs.size(); ++i)
      replacements[instruction.outputs[i]] = (*equal)[i];
    return false;
  });
  for (ValueId& fetch : program.fetches) fetch = replacements[fetch];
  for (ValueId& target : program.targets) target = replacements[target];
}

}  // namespace headrace
