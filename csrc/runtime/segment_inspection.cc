// How a SegmentRunner looks at its current step: for errors, traces and the check of numerics.
#include "runtime/segment_runner.h"
#include "runtime/trace.h"

namespace headrace {
namespace {

// The compiler's own ops only move values about, some of which are on branches that were not taken.
bool IsChecked(const Instruction& instruction) {
  return !instruction.node->op->name().starts_with('_');
}

Tensor HostValue(const Variable& variable) {
  return variable.memory() == nullptr ? variable.value() : variable.Snapshot(nullptr);
}

}  // namespace

Tensor SegmentRunner::OnHost(int32_t slot, const TensorType& type) const {
  if (slots_[slot] == nullptr) return {};
  Accelerator* memory = plan_.storage[slot].memory;
  return memory == nullptr ? Tensor::Borrow(type, slots_[slot])
                           : CopyTo(nullptr, type, memory, slots_[slot]);
}

std::vector<Range> SegmentRunner::InputRanges() const {
  std::vector<Range> ranges;
  for (int i = 0; IsChecked(instruction()) && i < std::ssize(instruction().inputs); ++i) {
    const Value& value = plan_.program.values[instruction().inputs[i]];
    if (value.kind == Value::Kind::kVariable) {
      ranges.emplace_back(HostValue(*value.variable));
    } else {
      ranges.emplace_back(OnHost(step_->inputs[i], {value.facts.dtype, InputShape(i)}));
    }
  }
  return ranges;
}

std::vector<Tensor> SegmentRunner::Outputs() const {
  std::vector<Tensor> outputs;
  for (const ValueId output : instruction().outputs) {
    if (output == kNoValue || slots_[output] == nullptr) {
      outputs.emplace_back();
    } else if (plan_.storage[output].kind == Storage::Kind::kHeap) {
      outputs.push_back(workspace_.heap_value(output));
    } else {
      outputs.push_back(Tensor::Borrow(plan_.program.values[output].type(), slots_[output]));
    }
  }
  return outputs;
}

void SegmentRunner::CheckResults() const {
  if (!IsChecked(instruction())) return;
  std::vector<Tensor> results = Outputs();
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i].present()) results[i] = OnHost(step_->outputs[i], results[i].type());
  }
  for (size_t i = 0; i < instruction().inputs.size(); ++i) {
    if (instruction().use(i) == InputUse::kUpdateVariable)
      results.push_back(HostValue(*plan_.program.values[instruction().inputs[i]].variable));
  }
  CheckNumerics(*instruction().node, input_ranges_, results);
}

void SegmentRunner::Trace(RunControl& control) {
  if (Accelerator* memory = instruction().device->memory()) memory->Finish();
  const auto duration = RunControl::Clock::now() - started_;
  if (producers_.empty()) producers_ = plan_.program.Producers();
  control.Record(plan_, TimingsOf(plan_, producers_, instruction(), Outputs(), duration));
}

Error SegmentRunner::BlameStep(const Error& error) const {
  std::vector<Shape> shapes;
  shapes.reserve(instruction().inputs.size());
  for (int i = 0; i < std::ssize(instruction().inputs); ++i) {
    const Value& value = plan_.program.values[instruction().inputs[i]];
    const Tensor current =
        value.kind == Value::Kind::kVariable ? value.variable->value() : Tensor();
    shapes.push_back(current.present() ? current.shape() : InputShape(i));
  }
  return plan_.program.Blame(error, instruction(), shapes);
}

}  // namespace headrace
