#include <algorithm>
#include <set>

#include "compiler/loop_nest.h"
#include "compiler/plan.h"

namespace headrace {
namespace {

class PlanBinder {
 public:
  explicit PlanBinder(Plan& plan) : plan_(plan), program_(plan.program), nest_(plan.program) {
    size_t num_operands = 0;
    for (int position = 0; position < std::ssize(program_.code); ++position) {
      const Instruction& instruction = program_.code[position];
      num_operands += instruction.inputs.size() + instruction.outputs.size();
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        if (!IsWrite(instruction.use(i))) continue;
        const Variable* variable = program_.values[instruction.inputs[i]].variable.get();
        written_.emplace(LoopNest::kNoLoop, variable);
        for (int loop = nest_.Around(position); loop >= 0; loop = nest_.Around(loop))
          written_.emplace(loop, variable);
      }
    }
    for (const Storage& storage : plan.storage) NoteGpu(storage.memory);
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
  void NoteGpu(Accelerator* memory) {
    if (memory != nullptr && std::ranges::count(plan_.gpus, memory, &Plan::Gpu::memory) == 0)
      plan_.gpus.push_back({memory});
  }

  bool IsAlias(const Instruction& instruction) const {
    return instruction.outputs.size() == 1 && instruction.outputs[0] != kNoValue &&
           plan_.SlotOf(instruction.outputs[0]) != instruction.outputs[0];
  }

  BindContext::Input Describe(ValueId id, int loop) const {
    const Value& value = program_.values[id];
    const Value& root = program_.values[plan_.SlotOf(id)];
    BindContext::Input input{value.type()};
    if (value.is_constant()) input.value = value.tensor;
    if (value.kind == Value::Kind::kVariable) input.variable = value.variable;
    input.derived = root.derived;
    if (root.kind == Value::Kind::kVariableMemory &&
        !written_.contains({loop, root.variable.get()})) {
      input.derived = {root.variable, &root.variable->derived()};
    }
    return input;
  }

  BoundKernel BindAhead(int position) const {
    Instruction& instruction = program_.code[position];
    if (instruction.bound) return *instruction.bound;
    if (instruction.late || instruction.marker != Marker::kNone) return {};
    std::vector<BindContext::Input> inputs;
    inputs.reserve(instruction.inputs.size());
    for (const ValueId input : instruction.inputs)
      inputs.push_back(Describe(input, nest_.Around(position)));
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

  const int32_t* AddOperands(const std::vector<ValueId>& values) {
    const int32_t* first = plan_.operands.data() + plan_.operands.size();
    for (const ValueId value : values) {
      const int32_t slot = plan_.operands.emplace_back(plan_.SlotOf(value));
      plan_.has_heap_values |= OnHeap(slot);
    }
    return first;
  }

  bool OnHeap(ValueId value) const {
    return value != kNoValue && plan_.storage[value].kind == Storage::Kind::kHeap;
  }

  Step::Kind ElementwiseKind(const Instruction& instruction, const LoopKernel& kernel) const {
    if (kernel.count == 1 && program_.values[instruction.inputs[0]].facts.dtype == DType::kInt32) {
      const std::string& op = instruction.node->op->name();
      if (op == "Add" || op == "AddV2") return Step::Kind::kCount;
      if (op == "Less") return Step::Kind::kCompare;
    }
    return Step::Kind::kElementwise;
  }

  void MarkLoop(const Instruction& marker, Step& step) {
    const int index = static_cast<int>(plan_.steps.size()) - 1;
    if (marker.marker == Marker::kLoopBegin) {
      open_loops_.push_back(static_cast<int32_t>(plan_.loops.size()));
      plan_.loops.push_back({.begin = index});
    }
    step.loop = open_loops_.back();
    if (marker.marker == Marker::kLoopBegin) {
      step.kind = Step::Kind::kLoopBegin;
    } else if (marker.marker == Marker::kLoopTest) {
      step.kind = Step::Kind::kLoopTest;
      step.flag = plan_.SlotOf(marker.inputs[0]);
    } else {
      step.kind = Step::Kind::kLoopEnd;
      plan_.loops[step.loop].end = index;
      open_loops_.pop_back();
    }
  }

  // Reading the clock is worth it only after much work. Loops also watch at their ends.
  bool ShouldWatch(int position) {
    constexpr int64_t kElementsBetweenWatches = int64_t{1} << 20;
    const Instruction& instruction = program_.code[position];
    if (instruction.marker != Marker::kNone) return false;
    for (const ValueId input : instruction.inputs) {
      const int64_t count = program_.values[input].facts.shape.num_elements();
      unwatched_elements_ += std::clamp<int64_t>(count, 0, kElementsBetweenWatches);
    }
    const bool may_be_long = instruction.late && nest_.Around(position) < 0;
    if (!may_be_long && unwatched_elements_ < kElementsBetweenWatches) return false;
    unwatched_elements_ = 0;
    return true;
  }

  void AddStep(int position) {
    const Instruction& instruction = program_.code[position];
    BoundKernel bound = BindAhead(position);
    plan_.may_wait |= instruction.may_wait();
    NoteGpu(instruction.device->memory());
    Step& step = plan_.steps.emplace_back();
    if (instruction.guard != kNoValue) step.flag = plan_.SlotOf(instruction.guard);
    step.watches = ShouldWatch(position);
    if (instruction.marker != Marker::kNone) {
      MarkLoop(instruction, step);
    } else if (!bound.run || step.watches || instruction.may_wait() ||
               std::ranges::any_of(instruction.outputs, [&](ValueId v) { return OnHeap(v); })) {
      step.kind = Step::Kind::kGeneral;
    }
    step.kernel = std::move(bound.run);
    step.instruction = position;
    step.inputs = AddOperands(instruction.inputs);
    step.outputs = AddOperands(instruction.outputs);
    if (const auto* kernel = step.kernel.target<LoopKernel>();
        kernel != nullptr && step.kind == Step::Kind::kCall) {
      step.kind = ElementwiseKind(instruction, *kernel);
      step.elementwise = *kernel;
      step.elementwise_slots = {step.outputs[0], step.inputs[0], step.inputs[kernel->second],
                                step.inputs[kernel->third]};
    }
    step.scratch = plan_.null_slot();
    if (bound.scratch_bytes > 0 || instruction.late) {
      step.scratch = static_cast<int32_t>(plan_.storage.size());
      plan_.storage.push_back(
          {.kind = instruction.late ? Storage::Kind::kHeap : Storage::Kind::kArena,
           .root = step.scratch,
           .memory = instruction.device->memory()});
      plan_.has_heap_values |= instruction.late;
    }
    scratch_bytes_.push_back(bound.scratch_bytes);
  }

  Plan& plan_;
  Program& program_;
  LoopNest nest_;
  // By each loop, and by the whole run. A packed copy of any other variable is used repeatedly.
  std::set<std::pair<int, const Variable*>> written_;
  std::vector<int32_t> open_loops_;
  std::vector<size_t> scratch_bytes_;
  int64_t unwatched_elements_ = 0;
};

}  // namespace

std::vector<size_t> BindPlan(Plan& plan) {
  for (const ValueId feed : plan.program.feeds)
    plan.has_heap_values |= plan.storage[feed].kind == Storage::Kind::kHeap;
  return PlanBinder(plan).Run();
}

}  // namespace headrace
