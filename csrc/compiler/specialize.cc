// The graph's own static shapes are not trusted here: a program may feed any tensor, and may set
// shapes that are wrong. An instruction whose inputs do not fit is bound late rather than reported
// now, so that it fails in its turn, and not at all on a branch that is not taken.
//
// What a loop's end hands back to its beginning is not known in time. So a pass guesses that
// nothing changes there, and if that proves wrong, the program is specialized afresh with a wider
// guess.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/containers.h"
#include "compiler/passes.h"
#include "devices/function_runner.h"

namespace headrace {
namespace {

// A constant stays in memory as long as its plan, so a large one is not made out of small ones.
constexpr size_t kLargestNewConstant = size_t{256} << 10;
// Memory beyond this is not set aside for an instruction that may be skipped.
constexpr int64_t kLargestReservation = int64_t{1} << 30;

// What earlier passes have found. It only ever widens, so the passes come to an end.
struct Findings {
  std::unordered_map<ValueId, Shape> loop_variables;
  std::unordered_set<const Variable*> never_pinned;
  Containers containers;
};

// For each segment, whether it waits, or follows one that does.
std::vector<bool> FindWaits(const Program& program) {
  std::vector<bool> waits(program.segments.size());
  for (const Instruction& instruction : program.code) {
    if (instruction.may_wait()) waits[instruction.segment] = true;
  }
  for (size_t i = 0; i < waits.size(); ++i) {
    for (const int predecessor : program.segments[i].predecessors)
      waits[i] = waits[i] || waits[predecessor];
  }
  return waits;
}

class Specializer {
 public:
  Specializer(Program& program, Findings& findings, bool fold, bool pin_variables)
      : program_(program),
        values_(program.values),
        findings_(findings),
        fold_(fold),
        pin_variables_(pin_variables),
        waits_(FindWaits(program)),
        uses_(program.values.size()) {
    const auto count = [this](ValueId value) { ++uses_[value]; };
    for (const Instruction& instruction : program.code) ForEachOperand(instruction, count);
    std::ranges::for_each(program.fetches, count);
  }

  // Returns whether every guess held.
  bool Run(Caller* caller) {
    findings_.containers.BeginPass();
    program_.Rewrite([&](Instruction& instruction) {
      const bool is_needed = Visit(instruction);
      if (!is_needed && caller != nullptr) caller->Check();
      return is_needed;
    });
    return guesses_hold_ && findings_.containers.consistent();
  }

 private:
  // A variable as the run will find it at the current instruction.
  struct VariableState {
    Tensor memory;  // absent if that is not known
    uint64_t generation = 0;
    bool settled = false;  // the plan already assumes the generation, or has no need to
    bool pinned_after_wait = false;
  };

  // Returns whether the instruction is still needed.
  bool Visit(Instruction& instruction) {
    if (loops_dropped_ > 0) return Drop(instruction);
    if (instruction.guard != kNoValue && values_[instruction.guard].is_constant()) {
      const Tensor& taken = values_[instruction.guard].tensor;
      if (!taken.present() || !*taken.data<bool>()) return Drop(instruction);
      instruction.guard = kNoValue;
    }
    if (instruction.marker != Marker::kNone) return VisitMarker(instruction);
    const std::string& op = instruction.node->op->name();
    if (op == "_Read" && pin_variables_) Pin(instruction);
    if (op == "_Send") sent_[Channel(instruction)] = instruction.inputs[0];
    if (op == "_Recv") return Receive(instruction);
    NoteAssignments(instruction);

    instruction.late = !IsBindable(instruction);
    try {
      Infer(instruction);
      if (fold_ && !instruction.node->is(Trait::kStateful) && Fold(instruction)) return false;
      if (instruction.guard != kNoValue || !open_loops_.empty()) DeferHugeOutputs(instruction);
    } catch (const Error&) {
      instruction.late = true;
    }
    return op == "_Send" || findings_.containers.Visit(program_, instruction, fold_);
  }

  bool VisitMarker(Instruction& marker) {
    findings_.containers.Visit(program_, marker, fold_);
    if (marker.marker == Marker::kLoopTest) return true;
    const bool begins = marker.marker == Marker::kLoopBegin;
    if (begins) open_loops_.push_back(marker.outputs);
    for (size_t i = 0; i < marker.inputs.size(); ++i) {
      const ValueId variable = open_loops_.back()[i];
      const Shape& given = values_[marker.inputs[i]].facts.shape;
      Shape& shape = findings_.loop_variables.try_emplace(variable, given).first->second;
      shape = shape.Relax(given);
      if (begins) values_[variable].facts = {marker.node->output_types[i], shape};
      guesses_hold_ &= values_[variable].facts.shape == shape;
    }
    if (!begins) open_loops_.pop_back();
    return true;
  }

  bool Drop(const Instruction& instruction) {
    if (instruction.marker == Marker::kLoopBegin) ++loops_dropped_;
    if (instruction.marker == Marker::kLoopEnd) --loops_dropped_;
    for (const ValueId output : instruction.outputs) {
      if (output != kNoValue) values_[output].MakeConstant({});
    }
    return false;
  }

  static int64_t Channel(const Instruction& instruction) {
    return instruction.node->attr("channel").AsInt();
  }

  // What is known of a tensor holds on the other side of a transfer.
  bool Receive(Instruction& instruction) {
    const auto sent = sent_.find(Channel(instruction));
    ValueId& output = instruction.outputs[0];
    if (sent == sent_.end() || output == kNoValue) return true;
    const Value& value = values_[sent->second];
    if (value.is_constant()) {
      values_[std::exchange(output, kNoValue)] = value;
    } else {
      values_[output].facts = value.facts;
      findings_.containers.NoteCopy(output, sent->second);
    }
    return true;
  }

  VariableState& StateOf(const Variable& variable) {
    const auto [entry, added] = variables_.try_emplace(&variable);
    VariableState& state = entry->second;
    if (added && IsPlain(variable.dtype()) && !findings_.never_pinned.contains(&variable)) {
      // In this order, a change in between outdates the plan rather than going unnoticed.
      state.generation = variable.generation();
      state.memory = variable.value();
    } else if (added) {
      state.settled = true;
    }
    return state;
  }

  // Turns a _Read into a view of the variable's memory. Another run may move that during a wait.
  // Reading afresh costs a copy and the shape, so it is done only where the graph suggests a move.
  // For other variables the run checks, after each wait, that there was none.
  void Pin(Instruction& read) {
    const bool after_wait = waits_[read.segment];
    if (after_wait && values_[read.inputs[0]].reshapable) return;
    const std::shared_ptr<Variable> variable = values_[read.inputs[0]].variable;
    if (variable->memory() != nullptr && variable->memory() != read.device->memory()) return;
    VariableState& state = StateOf(*variable);
    if (!std::exchange(state.settled, true))
      program_.assumptions.push_back({variable, state.generation});
    if (!state.memory.present()) return;
    if (after_wait && !std::exchange(state.pinned_after_wait, true))
      program_.assumptions_after_waits.push_back({variable, state.generation});
    read.inputs[0] = program_.AddValue(variable->dtype(), Value::Kind::kVariableMemory);
    Value& pinned = values_[read.inputs[0]];
    pinned.facts.shape = state.memory.shape();
    pinned.tensor = state.memory;
    pinned.variable = variable;
  }

  // After an assignment that may change its shape, a variable is read afresh on every run.
  void NoteAssignments(const Instruction& instruction) {
    for (size_t i = 0; pin_variables_ && i < instruction.inputs.size(); ++i) {
      if (instruction.use(i) != InputUse::kAssignVariable) continue;
      const Variable& variable = *values_[instruction.inputs[i]].variable;
      VariableState& state = StateOf(variable);
      const bool has_value = i + 1 < instruction.inputs.size();  // or else it is destroyed
      if (has_value && state.memory.type() == values_[instruction.inputs[i + 1]].type()) continue;
      if ((!open_loops_.empty() || state.pinned_after_wait) && state.memory.present()) {
        findings_.never_pinned.insert(&variable);
        guesses_hold_ = false;
      }
      state = {.settled = true};
    }
  }

  bool IsBindable(const Instruction& instruction) const {
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const Value& input = values_[instruction.inputs[i]];
      if (input.kind == Value::Kind::kVariable) continue;
      if (input.is_constant()) {
        if (!input.tensor.present() && !instruction.node->is(Trait::kAcceptsAbsent)) return false;
      } else if (!input.facts.shape.is_known() || instruction.use(i) == InputUse::kHost) {
        return false;
      }
    }
    return true;
  }

  void Infer(const Instruction& instruction) {
    facts_.clear();
    tensors_.clear();
    for (const ValueId input : instruction.inputs) {
      facts_.push_back(&values_[input].facts);
      tensors_.push_back(values_[input].is_constant() ? &values_[input].tensor : nullptr);
    }
    std::vector<ValueFacts> outputs = InferOutputs(*instruction.node, facts_, tensors_);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (instruction.outputs[i] != kNoValue)
        values_[instruction.outputs[i]].facts = std::move(outputs[i]);
    }
  }

  // A program may branch precisely to avoid a result that would not fit in memory. With its shape
  // forgotten, such a result is allocated only if it is computed, as is all that is made from it.
  void DeferHugeOutputs(Instruction& instruction) {
    int64_t largest_input = 0;
    for (const ValueId input : instruction.inputs)
      largest_input = std::max(largest_input, values_[input].facts.shape.num_elements());
    for (const ValueId output : instruction.outputs) {
      if (output == kNoValue) continue;
      ValueFacts& facts = values_[output].facts;
      const int64_t count = facts.shape.num_elements();
      if (count <= largest_input || !IsPlain(facts.dtype) ||
          count <= kLargestReservation / static_cast<int64_t>(SizeOf(facts.dtype)))
        continue;
      facts.shape = Shape::UnknownOfRank(facts.shape.rank());
      instruction.late = true;
    }
  }

  // The outputs, if the shape function worked them all out, as that of Shape does.
  std::vector<Tensor> KnownOutputs(const Instruction& instruction) const {
    std::vector<Tensor> outputs;
    for (const ValueId output : instruction.outputs) {
      Tensor value = values_[output].facts.KnownValue();
      if (!value.present()) return {};
      outputs.push_back(std::move(value));
    }
    return outputs;
  }

  std::vector<Tensor> ComputeOutputs(const Instruction& instruction) const {
    const auto is_constant = [&](ValueId input) { return values_[input].is_constant(); };
    if (instruction.late || !std::ranges::all_of(instruction.inputs, is_constant)) return {};
    std::vector<Tensor> inputs;
    size_t allowance = kLargestNewConstant;
    for (const ValueId input : instruction.inputs) {
      allowance += inputs.emplace_back(values_[input].tensor).bytes();
    }
    for (const ValueId output : instruction.outputs) {
      if (values_[output].facts.shape.is_known() && values_[output].type().bytes() > allowance)
        return {};
    }
    return EvaluateNode(instruction.node, inputs);
  }

  bool Fold(const Instruction& instruction) {
    if (instruction.outputs.empty()) return true;
    std::vector<Tensor> outputs = KnownOutputs(instruction);
    if (outputs.empty()) outputs = ComputeOutputs(instruction);
    if (outputs.empty()) return false;
    for (size_t i = 0; i < outputs.size(); ++i)
      values_[instruction.outputs[i]].MakeConstant(std::move(outputs[i]));
    // Or else a chain of large constants would all be in memory at once.
    for (const ValueId input : instruction.inputs) {
      if (values_[input].is_constant() && --uses_[input] == 0) values_[input].tensor = {};
    }
    return true;
  }

  Program& program_;
  std::vector<Value>& values_;
  Findings& findings_;
  bool guesses_hold_ = true;
  std::vector<std::vector<ValueId>> open_loops_;  // their variables
  int loops_dropped_ = 0;                         // that are open
  bool fold_;
  bool pin_variables_;
  std::vector<bool> waits_;  // by segment
  std::vector<int> uses_;    // of each value, but for those by instructions that were folded
  std::unordered_map<const Variable*, VariableState> variables_;
  std::unordered_map<int64_t, ValueId> sent_;
  std::vector<const ValueFacts*> facts_;
  std::vector<const Tensor*> tensors_;
};

void SpecializeUntilSettled(Program& program, bool fold, bool pin_variables, Caller* caller) {
  const bool guesses = std::ranges::any_of(program.code, [](const Instruction& instruction) {
    return instruction.marker != Marker::kNone || instruction.may_wait() ||
           Containers::Creates(instruction);
  });
  const Program original = guesses ? program : Program();
  Findings findings;
  while (!Specializer(program, findings, fold, pin_variables).Run(caller)) program = original;
}

}  // namespace

void Specialize(Program& program, bool fold, Caller* caller) {
  SpecializeUntilSettled(program, fold, false, caller);
}

void SpecializeOnVariables(Program& program, bool fold, Caller* caller) {
  SpecializeUntilSettled(program, fold, true, caller);
}

}  // namespace headrace
