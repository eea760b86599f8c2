// A value that decides a shape, a branch or the end of a loop is needed on the host, which would
// have to wait for a GPU to hand it over. So what is computed from the host's own small values
// stays there.
#include "compiler/sites.h"

#include <algorithm>

#include "compiler/passes.h"
#include "devices/kernel_type.h"

namespace headrace {
namespace {

constexpr DTypeSet kCountingTypes = kIndexTypes | DTypeSet{DType::kBool};

const KernelDef* GpuKernel(const NodeInfo& node) { return KernelRegistry::For(kGpu).Find(node); }

// Whether the tensor at `position` belongs to one of the named arguments.
bool IsAmong(const std::vector<std::string_view>& names, const std::vector<ArgDef>& args,
             const NodeInfo& node, int position) {
  if (names.empty()) return false;
  for (const ArgDef& arg : args) {
    position -= arg.Count(node.attrs);
    if (position < 0) return std::ranges::count(names, arg.name) > 0;
  }
  return false;
}

bool IsHostInput(const Program& program, const Instruction& instruction, const KernelDef* kernel,
                 int input) {
  const NodeInfo& node = *instruction.node;
  if (instruction.use(input) == InputUse::kHost) return true;
  if (!IsPlain(program.values[instruction.inputs[input]].facts.dtype)) return true;
  return kernel != nullptr && IsAmong(kernel->on_host, node.op->inputs(), node, input);
}

bool IsHostOutput(const NodeInfo& node, int output) {
  if (!IsPlain(node.output_types[output])) return true;
  const KernelDef* kernel = GpuKernel(node);
  return kernel != nullptr && IsAmong(kernel->on_host, node.op->outputs(), node, output);
}

// A scalar, or integers that could be a shape, paddings or a list of indices.
bool IsSlight(const ValueFacts& facts) {
  constexpr int64_t kMostElements = 64;
  if (facts.shape.is_scalar()) return true;
  return kCountingTypes.contains(facts.dtype) &&
         (facts.shape.rank() <= 1 ||
          (facts.shape.is_known() && facts.shape.num_elements() <= kMostElements));
}

}  // namespace

bool MayBePlacedOnGpu(const NodeInfo& node) {
  const DType dtype = KernelDType(node);
  if (node.op->expansion_function() != nullptr) return kGpuTypes.contains(dtype);
  if (GpuKernel(node) != nullptr) return true;
  // As in TensorFlow, which has int32 for shapes. Variables of integers are on the host too.
  if (std::ranges::any_of(node.input_uses, IsWrite)) return kCountingTypes.contains(dtype);
  const AttrDef* attr = KernelTypeAttr(*node.op);
  const auto counts = [](DType each) { return kCountingTypes.contains(each); };
  return dtype == DType::kInt32 && attr->name == "T" && !node.is(Trait::kStateful) &&
         std::ranges::all_of(node.output_types, counts);
}

bool Sites::AreNeeded(const Program& program) {
  return std::ranges::any_of(
      program.code, [](const Instruction& each) { return each.device->memory() != nullptr; });
}

Sites::Sites(Program& program) : program_(program), homes_(program.values.size()) {
  std::vector<const Device*> chosen(program.code.size());
  while (!Locate(chosen)) {
  }
  for (size_t i = 0; i < chosen.size(); ++i) {
    const Device*& device = program.code[i].device;
    device = chosen[i] != nullptr ? chosen[i] : &device->host();
  }
}

// A loop's variable is taken to be on the host, until its next value proves to come from a GPU.
// Returns whether every such guess held.
bool Sites::Locate(std::vector<const Device*>& chosen) {
  contents_.assign(homes_.size(), nullptr);
  std::vector<const Instruction*> open_loops;
  bool guesses_hold = true;
  for (size_t position = 0; position < chosen.size(); ++position) {
    const Instruction& instruction = program_.code[position];
    if (instruction.marker == Marker::kNone) {
      const Device* gpu = chosen[position] = Choose(instruction);
      for (int i = 0; i < std::ssize(instruction.outputs); ++i) {
        const ValueId output = instruction.outputs[i];
        if (output == kNoValue) continue;
        homes_[output] = gpu == nullptr || IsHostOutput(*instruction.node, i) ? nullptr : gpu;
        contents_[output] = gpu;
      }
    } else if (instruction.marker != Marker::kLoopTest) {
      if (instruction.marker == Marker::kLoopBegin) open_loops.push_back(&instruction);
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        const ValueId variable = open_loops.back()->outputs[i];
        const ValueId given = instruction.inputs[i];
        if (instruction.marker == Marker::kLoopBegin) {
          contents_[variable] = contents_[given];
        } else if (homes_[variable] == nullptr && homes_[given] != nullptr) {
          homes_[variable] = homes_[given];
          guesses_hold = false;
        }
      }
      if (instruction.marker == Marker::kLoopEnd) open_loops.pop_back();
    }
  }
  return guesses_hold;
}

// Whether its result is the elements of input 0, which there is then no reason to move.
bool Sites::IsPassedOn(const Instruction& instruction) const {
  if (instruction.inputs.empty() || instruction.outputs.size() != 1) return false;
  if (program_.values[instruction.inputs[0]].kind == Value::Kind::kVariable) return false;
  return instruction.node->is(Trait::kView) || IsStaticView(program_, instruction);
}

const Device* Sites::Choose(const Instruction& instruction) {
  const Device* placed = instruction.device->memory() != nullptr ? instruction.device : nullptr;
  if (IsPassedOn(instruction)) {
    const Value& input = program_.values[instruction.inputs[0]];
    if (input.kind == Value::Kind::kVariableMemory && input.variable->memory() != nullptr)
      homes_[instruction.inputs[0]] = placed;
    return homes_[instruction.inputs[0]];
  }
  const KernelDef* kernel = GpuKernel(*instruction.node);
  if (kernel == nullptr || instruction.node->op->expansion_function() != nullptr) return nullptr;
  switch (kernel->site) {
    case Site::kHost: return nullptr;
    case Site::kWithHandle: return contents_[instruction.inputs[0]];
    case Site::kWithData: {
      const Device* gpu = GpuWithData(instruction, *kernel);
      const ValueId first = instruction.inputs[0];
      if (program_.values[first].facts.dtype == DType::kResource) contents_[first] = gpu;
      return gpu;
    }
    case Site::kWithTable:
      if (program_.values[instruction.inputs[0]].variable) return homes_[instruction.inputs[0]];
      break;
    case Site::kDevice: break;
  }
  return placed != nullptr && CanRun(instruction, *placed) && !OnlyKeepsCount(instruction)
             ? placed
             : nullptr;
}

const Device* Sites::GpuWithData(const Instruction& instruction, const KernelDef& kernel) const {
  for (int i = 0; i < std::ssize(instruction.inputs); ++i) {
    const Device* home = homes_[instruction.inputs[i]];
    if (home != nullptr && !IsHostInput(program_, instruction, &kernel, i)) return home;
  }
  return nullptr;
}

bool Sites::CanRun(const Instruction& instruction, const Device& gpu) const {
  const auto suits = [&](DType dtype) { return !IsPlain(dtype) || gpu.memory()->Computes(dtype); };
  const auto is_at_hand = [&](ValueId id) {
    const Value& value = program_.values[id];
    return value.kind == Value::Kind::kVariable ? value.variable->memory() == gpu.memory()
                                                : suits(value.facts.dtype);
  };
  return suits(KernelDType(*instruction.node)) &&
         std::ranges::all_of(instruction.node->output_types, suits) &&
         std::ranges::all_of(instruction.inputs, is_at_hand);
}

bool Sites::OnlyKeepsCount(const Instruction& instruction) const {
  if (instruction.node->is(Trait::kStateful)) return false;
  for (int i = 0; i < std::ssize(instruction.inputs); ++i) {
    const Value& input = program_.values[instruction.inputs[i]];
    if (input.kind == Value::Kind::kVariable) return false;
    if (!IsRead(instruction, i) || instruction.use(i) == InputUse::kHost) continue;
    if (homes_[instruction.inputs[i]] != nullptr || !IsSlight(input.facts)) return false;
  }
  return std::ranges::all_of(
      instruction.outputs, [&](ValueId output) { return IsSlight(program_.values[output].facts); });
}

bool Sites::IsRead(const Instruction& instruction, int input) const {
  const Value& value = program_.values[instruction.inputs[input]];
  if (value.kind == Value::Kind::kVariable) return false;
  const NodeInfo& node = *instruction.node;
  const KernelDef* kernel = GpuKernel(node);
  return kernel == nullptr || !IsAmong(kernel->unread, node.op->inputs(), node, input);
}

const Device* Sites::Wanted(const Instruction& instruction, int input) const {
  if (instruction.device->memory() == nullptr ||
      IsHostInput(program_, instruction, GpuKernel(*instruction.node), input))
    return nullptr;
  return instruction.device;
}

void ChooseSites(Program& program) {
  if (Sites::AreNeeded(program)) Sites{program};
}

}  // namespace headrace
