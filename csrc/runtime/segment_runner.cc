#include "runtime/segment_runner.h"

#include <algorithm>
#include <utility>

#include "base/copy_bytes.h"
#include "base/denormals.h"
#include "runtime/trace.h"

namespace headrace {
namespace {

// A fed bool may be any byte.
bool IsTaken(const Step& step, void* const* slots) {
  return step.flag == kNoValue || *static_cast<const uint8_t*>(slots[step.flag]) != 0;
}

[[gnu::always_inline]] inline void CountOrCompare(const Step& step, void* const* slots) {
  const auto [out, a, b, unused] = step.elementwise_slots;
  const int32_t x = *static_cast<const int32_t*>(slots[a]);
  const int32_t y = *static_cast<const int32_t*>(slots[b]);
  if (step.kind == Step::Kind::kCount) {
    *static_cast<uint32_t*>(slots[out]) = static_cast<uint32_t>(x) + static_cast<uint32_t>(y);
  } else {
    *static_cast<bool*>(slots[out]) = x < y;
  }
}

void RequireUnmoved(const std::vector<Assumption>& assumptions) {
  for (const auto& [variable, generation] : assumptions) {
    if (variable->generation() == generation) continue;
    throw Error(Code::kAborted, StrCat("Another run reshaped or destroyed variable ",
                                       variable->name(), " while this one waited to read it"));
  }
}

}  // namespace

Caller& CallerOf(KernelContext& k) { return dynamic_cast<SegmentRunner&>(k).caller(); }

SegmentRunner::SegmentRunner(Workspace& workspace, int segment, ThreadPool& pool,
                             const Surroundings* surroundings)
    : workspace_(workspace),
      plan_(workspace.plan()),
      surroundings_(surroundings),
      step_(plan_.steps.data() + plan_.segments[segment].begin),
      end_(plan_.steps.data() + plan_.segments[segment].end) {
  slots_ = workspace.slots();
  pool_ = &pool;
}

const SegmentRunner::Surroundings& SegmentRunner::surroundings() const {
  if (surroundings_ == nullptr)
    throw Internal("A kernel that waits belongs to an op that is not blocking");
  return *surroundings_;
}

bool SegmentRunner::Resume(RunControl& control) {
  const FlushDenormals flush;
  caller_.emplace(control, surroundings_ != nullptr ? surroundings_->abandoned : nullptr);
  const bool unattended = surroundings_ == nullptr && !control.needs_attention();
  while (step_ != end_) {
    control.Check();
    if (surroundings_ != nullptr && surroundings_->abandoned->load(std::memory_order_relaxed))
      return false;
    try {
      if (unattended && step_->kind != Step::Kind::kGeneral) {
        RunQuickSteps(control);
      } else if (!RunStep(control)) {
        return false;
      }
    } catch (...) {
      throw BlameStep(CurrentError());
    }
  }
  return true;
}

inline void SegmentRunner::PointAt(const Step& step) {
  inputs_ = step.inputs;
  outputs_ = step.outputs;
  scratch_ = step.scratch;
}

inline void SegmentRunner::Carry(const std::vector<Plan::Carry>& carries) {
  for (const Plan::Carry& carry : carries) {
    if (carry.bytes == 0) {
      CarryToHeap(carry);
    } else if (carry.memory == nullptr) {
      CopyBytes(slots_[carry.to], slots_[carry.from], carry.bytes);
    } else {
      carry.memory->Copy(slots_[carry.to], slots_[carry.from], carry.bytes);
    }
  }
}

// Ends an iteration, and returns the loop's beginning.
inline const Step* SegmentRunner::Repeat(const Step* end, RunControl& control) {
  if (end->carries) Carry(plan_.loops[end->loop].next);
  if (--iterations_left_ == 0) WatchForInterrupt(control);
  return end - end->length;
}

void SegmentRunner::BeginOrTestLoop() {
  const Plan::Loop& loop = plan_.loops[step_->loop];
  if (!IsTaken(*step_, slots_)) {
    step_ = &plan_.steps[loop.end];
  } else if (step_->kind == Step::Kind::kLoopBegin) {
    Carry(loop.initial);
  }
  FinishStep();
}

// Nearly all of a typical run is spent in this loop. On small tensors its time is that of the loads
// which depend on one another, so it keeps what it can in registers.
void SegmentRunner::RunQuickSteps(RunControl& control) {
  const Cancellation& closed = control.session_closed();
  void* const* const slots = slots_;
  const Step* const end = end_;
  for (const Step* step = step_; step != end && !closed.requested(); step_ = ++step) {
    const bool is_taken = IsTaken(*step, slots);
    if (step->kind == Step::Kind::kElementwise) {
      const auto [out, a, b, c] = step->elementwise_slots;
      if (is_taken)
        step->elementwise.loop(slots[out], slots[a], slots[b], slots[c], step->elementwise.count);
    } else if (step->kind == Step::Kind::kCall) {
      PointAt(*step);
      if (is_taken) step->kernel(*this);
    } else if (step->kind == Step::Kind::kCount || step->kind == Step::Kind::kCompare) {
      if (is_taken) CountOrCompare(*step, slots);
    } else if (step->kind == Step::Kind::kLoopEnd) {
      step = Repeat(step, control);
    } else if (step->kind != Step::Kind::kLoopTest || !is_taken) {
      if (step->kind != Step::Kind::kGeneral) BeginOrTestLoop();
      return;
    }
  }
}

bool SegmentRunner::RunStep(RunControl& control) {
  // Long enough that a short training step is never left with half of its updates made.
  constexpr auto kStraightRunPeriod = std::chrono::milliseconds(250);
  if (step_->kind == Step::Kind::kLoopEnd) {
    step_ = Repeat(step_, control) + 1;
    return true;
  }
  if (instruction().marker != Marker::kNone) {
    BeginOrTestLoop();
    return true;
  }
  if (IsTaken(*step_, slots_)) {
    if (!poll_) {
      if (step_->watches) control.CheckInterrupt(RunControl::Clock::now(), kStraightRunPeriod);
      if (plan_.checks_numerics) input_ranges_ = InputRanges();
      if (control.traces()) started_ = RunControl::Clock::now();
      StartKernel();
    }
    if (poll_ && !poll_(*this)) return false;
    poll_ = nullptr;
    if (instruction().may_wait()) RequireUnmoved(plan_.program.assumptions_after_waits);
    if (control.traces()) Trace(control);
    if (plan_.checks_numerics) CheckResults();
    if (instruction().late) workspace_.SetHeapValue(scratch_, {});
  }
  FinishStep();
  return true;
}

void SegmentRunner::FinishStep() {
  for (const ValueId value : plan_.releases[step_->instruction]) workspace_.SetHeapValue(value, {});
  ++step_;
}

void SegmentRunner::CarryToHeap(const Plan::Carry& carry) {
  if (slots_[carry.from] == nullptr) throw Internal("A loop variable was not computed");
  const TensorType type = plan_.program.values[carry.value].type();
  if (plan_.storage[carry.from].kind != Storage::Kind::kHeap)
    return workspace_.SetHeapValue(carry.to,
                                   CopyTo(carry.memory, type, carry.memory, slots_[carry.from]));
  // Nothing writes to a value on the heap, so it can be shared.
  const Tensor& value = workspace_.heap_value(carry.from);
  workspace_.SetHeapValue(carry.to, type.shape.is_known() ? value.Reshaped(type.shape) : value);
}

void SegmentRunner::WatchForInterrupt(RunControl& control) {
  constexpr int kMostIterations = 128;
  const auto now = RunControl::Clock::now();
  const bool is_quick = now - std::exchange(last_watched_, now) < std::chrono::milliseconds(1);
  iterations_between_watches_ =
      is_quick ? std::min(2 * iterations_between_watches_, kMostIterations) : 1;
  iterations_left_ = iterations_between_watches_;
  control.CheckInterrupt(now);
}

void SegmentRunner::StartKernel() {
  PointAt(*step_);
  const std::vector<ValueId>& outputs = instruction().outputs;
  const LateBinding* late = instruction().late ? &BindLate() : nullptr;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i] == kNoValue) continue;
    AllocateOutput(i, late != nullptr ? late->outputs[i] : plan_.program.values[outputs[i]].type());
  }
  if (late != nullptr && late->kernel.scratch_bytes > 0) {
    const TensorType bytes = {DType::kUInt8, {static_cast<int64_t>(late->kernel.scratch_bytes)}};
    workspace_.SetHeapValue(scratch_, TensorIn(plan_.storage[scratch_].memory, bytes));
  }
  const Kernel& kernel = late != nullptr ? late->kernel.run : step_->kernel;
  if (kernel) kernel(*this);
}

void SegmentRunner::AllocateOutput(int i, const TensorType& type) {
  if (!type.shape.is_known()) return;
  const Shape& planned = plan_.program.values[outputs_[i]].facts.shape;
  if (!planned.IsCompatibleWith(type.shape)) {
    throw InvalidArgument("Output ", i, " has shape ", type.shape, " where ", planned,
                          " was inferred");
  }
  if (const Storage& storage = plan_.storage[outputs_[i]]; storage.kind == Storage::Kind::kHeap)
    workspace_.SetHeapValue(outputs_[i], TensorIn(storage.memory, type));
}

const Shape& SegmentRunner::InputShape(int i) const {
  const Shape& planned = plan_.program.values[instruction().inputs[i]].facts.shape;
  const int32_t slot = step_->inputs[i];
  const bool on_heap = plan_.storage[slot].kind == Storage::Kind::kHeap && slots_[slot] != nullptr;
  return on_heap && !planned.is_known() ? workspace_.heap_value(slot).shape() : planned;
}

const LateBinding& SegmentRunner::BindLate() {
  const Instruction& late = instruction();
  const auto describe = [&](int i) -> BindContext::Input {
    const Value& value = plan_.program.values[late.inputs[i]];
    if (value.kind == Value::Kind::kVariable)
      return {.type = value.type(), .variable = value.variable};
    if (input(i) != nullptr) {
      const TensorType type{value.facts.dtype, InputShape(i)};
      if (value.is_constant())
        return {.type = type, .value = value.tensor, .derived = value.derived};
      return {type, late.use(i) == InputUse::kHost ? Tensor::Borrow(type, input(i)) : Tensor()};
    }
    if (late.node->is(Trait::kAcceptsAbsent)) return {{DType::kInvalid, Shape::Unknown()}};
    if (value.variable) ThrowUninitialized(*value.variable);
    throw Internal("Input ", i, " was not computed");
  };

  std::unique_ptr<LateBinding>& binding = workspace_.late_binding(step_->instruction);
  const int count = static_cast<int>(late.inputs.size());
  bool same = binding != nullptr;
  for (int i = 0; same && i < count; ++i) {
    const BindContext::Input now = describe(i);
    same = now.type == binding->inputs[i].type && now.value.IsIdenticalTo(binding->inputs[i].value);
  }
  if (same) return *binding;

  auto fresh = std::make_unique<LateBinding>();
  for (int i = 0; i < count; ++i) {
    BindContext::Input& described = fresh->inputs.emplace_back(describe(i));
    if (described.value.present() && !described.derived) described.value = described.value.Clone();
  }
  fresh->outputs = InferOutputTypes(*late.node, fresh->inputs);
  fresh->kernel = Bind({late.node, *late.device, fresh->inputs, fresh->outputs});
  binding = std::move(fresh);
  return *binding;
}

void SegmentRunner::SetOutput(int i, Tensor value) {
  const ValueId output = instruction().outputs.at(i);
  if (output == kNoValue || !value.present()) return;
  const ValueFacts& planned = plan_.program.values[output].facts;
  if (value.dtype() != planned.dtype || !planned.shape.IsCompatibleWith(value.shape())) {
    throw InvalidArgument("Output ", i, " is ", value.type(), " where ", planned.dtype,
                          planned.shape, " was expected");
  }
  if (plan_.storage[output].kind == Storage::Kind::kHeap) {
    workspace_.SetHeapValue(output, std::move(value));
  } else {
    Accelerator* memory = plan_.storage[output].memory;
    Transfer(value.dtype(), memory, value.data(), memory, slots_[output], value.num_elements());
  }
}

}  // namespace headrace
