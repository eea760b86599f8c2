// A copy to the host waits for the GPU, so it comes as late as it can: before its first user, under
// that one's guard, and for a fetch at the very end. Only a loop draws one forward, so as not to
// repeat it.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"
#include "compiler/sites.h"

namespace headrace {
namespace {

class TransferInserter {
 public:
  explicit TransferInserter(Program& program)
      : program_(program),
        sites_(program),
        nest_(program),
        producers_(program.Producers()),
        before_(program.code.size() + 1) {
    for (ValueId id = 0; id < std::ssize(program.values); ++id) {
      if (const Device* gpu = sites_.Of(id)) program.values[id].memory = gpu->memory();
    }
    for (const Instruction& instruction : program.code) {
      if (instruction.device->memory() != nullptr) gpus_.insert(instruction.device);
    }
  }

  void Run() {
    std::vector<Instruction>& code = program_.code;
    const int end = static_cast<int>(code.size());
    for (int i = 0; i < end; ++i) Supply(i);
    for (ValueId& fetch : program_.fetches) {
      if (sites_.Of(fetch) != nullptr)
        fetch = Bring(fetch, nullptr, {end, kNoValue, code[producers_[fetch]].segment});
    }
    std::vector<Instruction> result;
    for (int i = 0; i <= end; ++i) {
      std::ranges::move(before_[i], std::back_inserter(result));
      if (i < end) result.push_back(std::move(code[i]));
    }
    code = std::move(result);
  }

 private:
  struct Spot {
    int position;  // of the instruction that follows it
    ValueId guard;
    int segment;
  };

  void Supply(int position) {
    Instruction& instruction = program_.code[position];
    if (instruction.guard != kNoValue)
      instruction.guard =
          Bring(instruction.guard, nullptr, {position, kNoValue, instruction.segment});
    const Spot spot = {position, instruction.guard, instruction.segment};
    for (int i = 0; i < std::ssize(instruction.inputs); ++i) {
      if (sites_.IsRead(instruction, i))
        instruction.inputs[i] = Bring(instruction.inputs[i], Wanted(position, i), spot);
    }
    if (!HasLastingEffect(instruction)) return;
    for (const Device* gpu : gpus_) {
      if (gpu != instruction.device)
        Emit(program_.NewInstruction("_CheckFaults", instruction.node->name, gpu, {}), spot);
    }
  }

  // Such as a change to the global step or to a queue, which must not follow a fault that the host
  // has not heard of yet. What a GPU has a kernel for, writes aside, ends with the run.
  static bool HasLastingEffect(const Instruction& instruction) {
    const NodeInfo& node = *instruction.node;
    if (!node.is(Trait::kStateful) || instruction.marker != Marker::kNone) return false;
    return std::ranges::any_of(node.input_uses, IsWrite) ||
           (KernelRegistry::For(kGpu).Find(node) == nullptr && node.op->name() != "_RequireTaken");
  }

  const Device* Wanted(int position, int input) const {
    const Instruction& instruction = program_.code[position];
    switch (instruction.marker) {
      case Marker::kLoopBegin: return sites_.Of(instruction.outputs[input]);
      case Marker::kLoopEnd: return sites_.Of(program_.code[nest_.Around(position)].outputs[input]);
      case Marker::kLoopTest: return nullptr;
      case Marker::kNone: break;
    }
    return sites_.Wanted(instruction, input);
  }

  int LoopAround(int position) const {
    return position < std::ssize(program_.code) ? nest_.Around(position) : LoopNest::kNoLoop;
  }

  // `value` in the memory of `target`, or of the host if that is null.
  ValueId Bring(ValueId value, const Device* target, Spot spot) {
    const Device* source = sites_.Of(value);
    if (source == target) return value;
    if (program_.values[value].is_constant()) return Mirror(value, *target);
    for (int loop = LoopAround(spot.position); loop > producers_[value]; loop = nest_.Around(loop))
      spot = {loop, program_.code[loop].guard, spot.segment};
    const int producer = producers_[value];
    const std::string name = producer >= 0 ? program_.code[producer].node->name : "_feed";
    const ValueFacts facts = program_.values[value].facts;
    // The views of one tensor, such as a gradient makes of fed indices, share a copy.
    value = Viewed(value);
    if (source != nullptr) value = Copy("_ToHost", name, value, *source, nullptr, spot);
    if (target != nullptr) value = Copy("_ToDevice", name, value, *target, target->memory(), spot);
    if (program_.values[value].facts.shape == facts.shape) return value;
    const Device* device = target != nullptr ? target : &source->host();
    const ValueId shape = program_.AddConstant(
        Tensor::FromInts(DType::kInt64, {facts.shape.rank()}, facts.shape.dims()));
    const ValueId view =
        Emit(program_.NewInstruction("Reshape", name, device, {value, shape}), spot).outputs[0];
    program_.values[view].facts = facts;
    program_.values[view].memory = device->memory();
    return view;
  }

  // What the value is a view of, or itself. The read of a variable is as far as that goes.
  ValueId Viewed(ValueId value) const {
    while (producers_[value] >= 0 && IsStaticView(program_, program_.code[producers_[value]])) {
      const ValueId input = program_.code[producers_[value]].inputs[0];
      const Value::Kind kind = program_.values[input].kind;
      if (kind != Value::Kind::kComputed && kind != Value::Kind::kFeed) break;
      value = input;
    }
    return value;
  }

  ValueId Copy(std::string_view op, const std::string& name, ValueId value, const Device& gpu,
               Accelerator* target, const Spot& spot) {
    const auto key = [&](ValueId guard) {
      return std::tuple(value, target, spot.segment, LoopAround(spot.position), guard);
    };
    for (const ValueId guard : {kNoValue, spot.guard}) {
      if (const auto found = copies_.find(key(guard)); found != copies_.end()) return found->second;
    }
    Instruction copy = program_.NewInstruction(op, name, &gpu, {value});
    Value& result = program_.values[copy.outputs[0]];
    result.facts = program_.values[value].facts;
    result.variable = program_.values[value].variable;
    result.memory = target;
    copy.late = !result.facts.shape.is_known();
    return copies_[key(spot.guard)] = Emit(std::move(copy), spot).outputs[0];
  }

  const Instruction& Emit(Instruction instruction, const Spot& spot) {
    instruction.guard = spot.guard;
    instruction.segment = spot.segment;
    instruction.done = kNoValue;
    return before_[spot.position].emplace_back(std::move(instruction));
  }

  ValueId Mirror(ValueId constant, const Device& gpu) {
    const Tensor tensor = program_.values[constant].tensor;
    if (!tensor.present()) return constant;
    const auto [entry, added] = mirrors_.try_emplace({constant, &gpu});
    if (!added) return entry->second;
    Value& mirrored = program_.values[entry->second = program_.AddConstant(tensor)];
    mirrored.memory = gpu.memory();
    mirrored.mirror = gpu.memory()->Mirror(tensor);
    return entry->second;
  }

  Program& program_;
  Sites sites_;
  LoopNest nest_;
  std::vector<int> producers_;
  std::vector<std::vector<Instruction>> before_;  // what is to be inserted, by position
  // By the original, the copy's memory, and its segment, loop and guard.
  std::map<std::tuple<ValueId, Accelerator*, int, int, ValueId>, ValueId> copies_;
  std::map<std::pair<ValueId, const Device*>, ValueId> mirrors_;
  std::set<const Device*> gpus_;
};

}  // namespace

void InsertTransfers(Program& program) {
  if (Sites::AreNeeded(program)) TransferInserter(program).Run();
}

}  // namespace headrace
