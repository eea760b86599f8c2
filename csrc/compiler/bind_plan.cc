#include <algorithm>
#include <unordered_set>

#include "compiler/plan.h"

namespace headrace {
namespace {

class PlanBinder {
 public:
  explicit PlanBinder(Plan& plan) : plan_(plan), program_(plan.program) {
    size_t num_operands = 0;
    for (const Instruction& instruction : program_.code) {
      num_operands += instruction.inputs.size() + instruction.outputs.size();
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        if (IsWrite(instruction.use(i)))
          written_.insert(program_.values[instruction.inputs[i]].variable.get());
      }
    }
    plan.operands.reserve(num_operands);  // steps point into it
    plan.storage.emplace_back();          // the null slot
  }

  // Returns the bytes of scratch memory that each step needs.
  std::vector<size_t> Run() {
    std::vector<std::vector<int>> by_segment(program_.segments.size());
    for (int i = 0; i < std::ssize(program_.code); ++i) {
      if (!IsAlias(program_.code[i])) by_segment[program_.code[i].segment].push_back(i);
    }
    plan_.segments.resize(by_segment.size());
    for (int i = 0; i < std::ssize(by_segment); ++i) {
      plan_.segments[i].begin = static_cast<int>(plan_.steps.size());
      for (const int position : by_segment[i]) AddStep(position);
      plan_.segments[i].end = static_cast<int>(plan_.steps.size());
      for (const int predecessor : program_.segments[i].predecessors)
        plan_.segments[predecessor].successors.push_back(i);
    }
    return std::move(scratch_bytes_);
  }

 private:
  bool IsAlias(const Instruction& instruction) const {
    return instruction.outputs.size() == 1 && instruction.outputs[0] != kNoValue &&
           plan_.SlotOf(instruction.outputs[0]) != instruction.outputs[0];
  }

  BindContext::Input Describe(ValueId id) const {
    const Value& value = program_.values[id];
    const Value& root = program_.values[plan_.SlotOf(id)];
    BindContext::Input input{value.type()};
    if (value.is_constant()) input.value = value.tensor;
    if (value.kind == Value::Kind::kVariable) input.variable = value.variable;
    input.derived = root.derived;
    if (root.kind == Value::Kind::kVariableMemory && !written_.contains(root.variable.get())) {
      input.derived = {root.variable, &root.variable->derived()};
    }
    return input;
  }

  BoundKernel BindAhead(Instruction& instruction) const {
    if (instruction.late) return {};
    std::vector<BindContext::Input> inputs;
    inputs.reserve(instruction.inputs.size());
    for (const ValueId input : instruction.inputs) inputs.push_back(Describe(input));
    std::vector<TensorType> outputs;
    outputs.reserve(instruction.outputs.size());
    for (const ValueId output : instruction.outputs) {
      outputs.push_back(output != kNoValue ? program_.values[output].type()
                                           : TensorType{{}, Shape::Unknown()});
    }
    try {
      return Bind({instruction.node, *instruction.device, std::move(inputs), std::move(outputs),
                   instruction.group.get()});
    } catch (const Error&) {
      if (instruction.group) throw;
      instruction.late = true;  // to fail in its turn, and only if it is reached
      return {};
    }
  }

  const int32_t* AddOperands(const std::vector<ValueId>& values, Step& step) {
    const int32_t* first = plan_.operands.data() + plan_.operands.size();
    for (const ValueId value : values) {
      const int32_t slot = plan_.operands.emplace_back(plan_.SlotOf(value));
      if (plan_.storage[slot].kind == Storage::Kind::kHeap) {
        plan_.has_heap_values = true;
        step.plain = false;
      }
    }
    return first;
  }

  void AddStep(int position) {
    Instruction& instruction = program_.code[position];
    BoundKernel bound = BindAhead(instruction);
    const bool blocking = instruction.node->is(Trait::kBlocking);
    plan_.may_wait |= blocking;
    Step& step = plan_.steps.emplace_back();
    step.plain = bound.run && instruction.guard == kNoValue && !blocking;
    step.kernel = std::move(bound.run);
    step.instruction = position;
    step.inputs = AddOperands(instruction.inputs, step);
    step.outputs = AddOperands(instruction.outputs, step);
    step.scratch = plan_.null_slot();
    if (bound.scratch_bytes > 0 || instruction.late) {
      step.scratch = static_cast<int32_t>(plan_.storage.size());
      plan_.storage.push_back(
          {instruction.late ? Storage::Kind::kHeap : Storage::Kind::kArena, step.scratch});
      plan_.has_heap_values |= instruction.late;
    }
    scratch_bytes_.push_back(bound.scratch_bytes);
  }

  Plan& plan_;
  Program& program_;
  std::unordered_set<const Variable*> written_;
  std::vector<size_t> scratch_bytes_;
};

}  // namespace

std::vector<size_t> BindPlan(Plan& plan) { return PlanBinder(plan).Run(); }

}  // namespace headrace
