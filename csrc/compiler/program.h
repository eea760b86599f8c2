// The compiler's form of a run: a list of instructions, each after those that it depends on.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/index_set.h"
#include "devices/binding.h"
#include "devices/fused_group.h"
#include "devices/variable.h"

namespace headrace {

using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

struct Value {
  enum class Kind : uint8_t {
    kComputed,
    kFeed,
    kConstant,        // `tensor`, which is absent on a branch that is never taken
    kVariable,        // names `variable`, for an instruction that reads or writes it
    kVariableMemory,  // `tensor`, the memory that `variable` had when the plan was made
  };

  Kind kind = Kind::kComputed;
  ValueFacts facts;
  Tensor tensor;
  // Also set on a value that was read from the variable, to name it if it has none.
  std::shared_ptr<Variable> variable;
  // Of a kVariable, and of a constant that is a handle to one.
  std::shared_ptr<const NodeInfo> declaration;
  const Device* home = nullptr;
  bool reshapable = false;                // the graph has a way to move its memory
  std::shared_ptr<DerivedCache> derived;  // of a kConstant
  // Set by InsertTransfers: the GPU that holds it, if any, and there the copy of a kConstant.
  Accelerator* memory = nullptr;
  std::shared_ptr<void> mirror;

  bool is_constant() const { return kind == Kind::kConstant; }
  TensorType type() const { return {facts.dtype, facts.shape}; }
  void MakeConstant(Tensor value);
};

constexpr bool IsWrite(InputUse use) {
  return use == InputUse::kUpdateVariable || use == InputUse::kAssignVariable;
}

// A loop is a stretch of the list, on one device and in one segment:
//
//   variables = _LoopBegin(initial values)    skips the loop if its guard is false
//   ...the head...
//   _LoopTest(predicate)                      leaves the loop if that is false
//   ...the body...
//   _LoopEnd(next values)                     goes back to the head
//
// What follows the loop may use the values of its variables and its head, but not of its body.
enum class Marker : uint8_t { kNone, kLoopBegin, kLoopTest, kLoopEnd };

struct Instruction {
  std::shared_ptr<const NodeInfo> node;
  const Device* device = nullptr;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;  // kNoValue for one that is not stored, as a ref is not
  // A bool scalar. If it is false the instruction is skipped, and its outputs hold nothing useful.
  ValueId guard = kNoValue;

  // Order without data: this instruction follows the producers of `after`, and produces `done`.
  // CutSegments clears both. From then on the order of the list stands for them, so no pass may
  // move an instruction up, unless out of a loop, or a stateful one at all.
  std::vector<ValueId> after;
  ValueId done = kNoValue;
  int segment = 0;
  // How many of the loops around it, from the outermost, hold a stateful op that it must follow.
  int loops_with_effects = 0;

  // Whether it is bound during the run, because a shape or a kHost value is not known before.
  bool late = false;
  std::shared_ptr<const FusedGroup> group;
  std::vector<std::shared_ptr<const NodeInfo>> row_members;  // of a _Rows
  Marker marker = Marker::kNone;
  std::shared_ptr<const BoundKernel> bound;  // if a pass has made its kernel

  InputUse use(size_t input) const { return node->input_uses[input]; }
  // Whether its attributes name state that its device holds, as those of a queue's node do.
  bool names_resource() const { return node->attrs.Find("shared_name") != nullptr; }
  bool may_wait() const { return node->is(Trait::kBlocking); }
};

// The nodes that it computes: several, if it is a group.
std::vector<std::shared_ptr<const NodeInfo>> MembersOf(const Instruction& instruction);

// Instructions of one device that wait for the same blocking ops, and run in the list's order.
struct Segment {
  std::vector<int> predecessors;  // segments that must finish first; their numbers are lower
  IndexSet ancestors;             // those, and theirs
};

// The plan is valid while the variable has this generation.
struct Assumption {
  std::shared_ptr<Variable> variable;
  uint64_t generation = 0;
};

struct Program {
  std::vector<Value> values;
  std::vector<Instruction> code;
  std::vector<ValueId> feeds;
  std::vector<ValueId> fetches;
  // The positions of the fetches that may be a variable's own memory, if the plan has it at hand.
  std::vector<int> lent_fetches;
  // Results that nothing uses, but that the caller asked to have computed, errors and all.
  std::vector<ValueId> targets;
  std::vector<Segment> segments;
  std::vector<Assumption> assumptions;
  std::vector<Assumption> assumptions_after_waits;  // those of them that must outlast a wait
  int64_t num_channels = 0;                         // of the rendezvous
  bool is_function = false;                         // which a step of another program calls
  bool is_stage = false;                            // whose feeds and fetches may be absent

  ValueId AddValue(DType dtype, Value::Kind kind = Value::Kind::kComputed);
  ValueId AddConstant(Tensor value);
  // The variable that the node names, which is made if `home` does not have it yet. If it does not
  // lie in the memory of `home`, as integers never do, its home is the host.
  ValueId AddVariable(std::shared_ptr<const NodeInfo> declaration, const Device& home,
                      bool reshapable);
  // A constant that holds the Variable of a kVariable.
  ValueId AddHandleTo(ValueId variable);
  // An instruction that is not yet in the code, with new values for its outputs and for `done`.
  Instruction NewInstruction(std::shared_ptr<const NodeInfo> node, const Device* device,
                             std::vector<ValueId> inputs);
  // The same for one that no node of the graph stands for. Errors name `name`.
  Instruction NewInstruction(std::string_view op, std::string name, const Device* device,
                             std::vector<ValueId> inputs, Attrs attrs = {});

  // Calls `visit` on each instruction in turn, and drops those for which it returns false.
  void Rewrite(FunctionRef<bool(Instruction&)> visit);

  // For each value, the position of the instruction that produces it, or -1.
  std::vector<int> Producers() const;
  // For each value, how many operands, fetches and targets it is.
  std::vector<int> UseCounts() const;
  // Whether the instruction at `first` is sure to finish before the one at `second` starts.
  bool HappensBefore(int first, int second) const;
  // `error`, blamed on the instruction or, if it names one, on that member of its fused group.
  Error Blame(const Error& error, const Instruction& instruction,
              std::span<const Shape> input_shapes) const;
  // One line for each instruction, for tests and debugging.
  std::string ToString() const;
};

// Whether its result is known ahead to be the elements of its first input, and so needs no step.
bool IsStaticView(const Program& program, const Instruction& instruction);

// Calls `visit` with each value whose data the instruction needs.
template <typename InstructionType, typename Visit>
void ForEachOperand(InstructionType& instruction, const Visit& visit) {
  for (auto& input : instruction.inputs) visit(input);
  if (instruction.guard != kNoValue) visit(instruction.guard);
}

// Calls `visit` with each value whose producer must come first.
template <typename Visit>
void ForEachDependency(const Instruction& instruction, const Visit& visit) {
  ForEachOperand(instruction, visit);
  for (const ValueId value : instruction.after) visit(value);
}

}  // namespace headrace
