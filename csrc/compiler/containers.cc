#include "compiler/containers.h"

#include <algorithm>
#include <utility>

#include "compiler/loop_nest.h"
#include "compiler/passes.h"

namespace headrace {
namespace {

enum class Access : uint8_t {
  kUnknown,
  kNewStack,
  kNewArray,
  kGradients,
  kWideGradients,
  kPush,
  kPop,
  kWrite,  // at one index or at several
  kRead,
  kSplit,
  kSize,
  kHarmless,
};

Access AccessOf(const Instruction& instruction) {
  constexpr std::pair<std::string_view, Access> kAccesses[] = {
      {"StackV2", Access::kNewStack},
      {"StackPushV2", Access::kPush},
      {"StackPopV2", Access::kPop},
      {"StackCloseV2", Access::kHarmless},
      {"TensorArrayV3", Access::kNewArray},
      {"TensorArrayGradV3", Access::kGradients},
      {"TensorArrayGradWithShape", Access::kWideGradients},
      {"TensorArrayWriteV3", Access::kWrite},
      {"TensorArrayScatterV3", Access::kWrite},
      {"TensorArraySplitV3", Access::kSplit},
      {"TensorArrayReadV3", Access::kRead},
      {"TensorArrayGatherV3", Access::kRead},
      {"TensorArraySizeV3", Access::kSize},
      {"TensorArrayConcatV3", Access::kHarmless},
      {"TensorArrayCloseV3", Access::kHarmless},
  };
  if (!instruction.node->is(Trait::kStateful)) return Access::kUnknown;
  for (const auto& [op, access] : kAccesses) {
    if (instruction.node->op->name() == op) return access;
  }
  return Access::kUnknown;
}

void Refine(Value& value, const Shape& shape) {
  if (value.facts.shape.IsCompatibleWith(shape)) value.facts.shape = value.facts.shape.Merge(shape);
}

// The shape of each element of `value`, which has one for each of `indices`.
Shape ElementShape(const Shape& value, const Shape& indices) {
  const bool is_valid = indices.has_rank() && value.rank() >= indices.rank();
  return is_valid ? value.Slice(indices.rank()) : Shape::Unknown();
}

}  // namespace

bool Containers::Creates(const Instruction& instruction) {
  const Access access = AccessOf(instruction);
  return access == Access::kNewStack || access == Access::kNewArray;
}

void Containers::BeginPass() {
  for (const auto& [handle, container] : by_handle_) container->was_read = false;
  by_handle_.clear();
  consistent_ = true;
}

Containers::Container* Containers::Find(ValueId handle) const {
  const auto found = by_handle_.find(handle);
  return found != by_handle_.end() ? found->second : nullptr;
}

void Containers::NoteCopy(ValueId copy, ValueId original) {
  if (Container* container = Find(original)) by_handle_[copy] = container;
}

void Containers::Write(Container& container, const Shape& shape, const Tensor& constant) {
  if (!container.element) {
    container.element = shape;
    container.constant = constant;
    return;
  }
  const Shape relaxed = container.element->Relax(shape);
  const bool varies = container.constant.present() && !container.constant.IsIdenticalTo(constant);
  if (container.was_read && (varies || relaxed != container.element)) consistent_ = false;
  container.element = relaxed;
  if (varies) container.constant = {};
}

Shape Containers::Read(Container& container) {
  container.was_read = true;
  return container.element.value_or(Shape::Unknown());
}

bool Containers::Visit(Program& program, Instruction& instruction, bool fold) {
  const auto input = [&](int i) -> const Value& { return program.values[instruction.inputs[i]]; };
  const auto constant = [&](int i) { return input(i).is_constant() ? input(i).tensor : Tensor(); };
  const Access access = AccessOf(instruction);
  if (access == Access::kNewStack || access == Access::kNewArray) {
    Container& created = created_[instruction.outputs[0]];
    by_handle_[instruction.outputs[0]] = &created;
    const bool fixed = access == Access::kNewArray && !instruction.late &&
                       !instruction.node->attr("dynamic_size").AsBool();
    created.size = fixed ? constant(0) : Tensor();
    if (created.size.present() && *created.size.data<int32_t>() < 0) created.size = {};
  }
  if (by_handle_.empty()) return true;
  // Anything may be written through a handle that is passed on.
  for (size_t i = access == Access::kUnknown ? 0 : 1; i < instruction.inputs.size(); ++i) {
    if (Container* escaped = Find(instruction.inputs[i])) Write(*escaped, Shape::Unknown());
  }
  Container* container = access != Access::kUnknown ? Find(instruction.inputs[0]) : nullptr;
  if (container == nullptr) return true;

  const ValueId result = instruction.outputs.empty() ? kNoValue : instruction.outputs[0];
  switch (access) {
    case Access::kGradients:
    case Access::kWideGradients: {
      Container& gradients = gradients_[{container, instruction.node->attr("source").AsString()}];
      by_handle_[result] = &gradients;
      gradients.size = container->size;
      // A gradient that is never written is zeros like its element.
      Write(gradients, access == Access::kGradients ? Read(*container) : Shape::Unknown());
      break;
    }
    case Access::kPush: Write(*container, input(1).facts.shape, constant(1)); break;
    case Access::kWrite:
      Write(*container, ElementShape(input(2).facts.shape, input(1).facts.shape));
      break;
    case Access::kSplit: Write(*container, Shape::Unknown()); break;
    case Access::kRead:
      Refine(program.values[result], input(1).facts.shape.Concat(Read(*container)));
      break;
    case Access::kPop:
      if (result == kNoValue) break;
      Refine(program.values[result], Read(*container));
      if (fold && container->constant.dtype() == program.values[result].facts.dtype) {
        program.values[result].MakeConstant(container->constant);
        instruction.outputs[0] = kNoValue;
      }
      break;
    case Access::kSize:
      if (!fold || !container->size.present()) break;
      program.values[result].MakeConstant(container->size);
      return false;
    default: break;
  }
  return true;
}

void MarkSharedArrays(Program& program) {
  std::unordered_map<ValueId, Instruction*> creators;  // by the handles of arrays and gradients
  const auto mark = [](Instruction& creator, bool is_shared) {
    auto node = std::make_shared<NodeInfo>(*creator.node);
    node->attrs.Set("_is_shared", is_shared);
    creator.node = std::move(node);
  };
  for (Instruction& instruction : program.code) {
    const Access access = AccessOf(instruction);
    if (access == Access::kNewArray) {
      mark(instruction, false);
      creators[instruction.outputs[0]] = &instruction;
    }
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const auto found = creators.find(instruction.inputs[i]);
      if (found == creators.end()) continue;
      Instruction& creator = *found->second;
      if (i > 0 || access == Access::kUnknown || instruction.segment != creator.segment)
        mark(creator, true);
      if (access == Access::kGradients || access == Access::kWideGradients)
        creators[instruction.outputs[0]] = &creator;
    }
  }
  for (const ValueId fetch : program.fetches) {
    if (creators.contains(fetch)) mark(*creators[fetch], true);
  }
}

void RemoveUnusedStacks(Program& program) {
  const auto is_stack = [](const Instruction& i) { return AccessOf(i) == Access::kNewStack; };
  if (std::ranges::none_of(program.code, is_stack)) return;
  const LoopNest nest(program);
  std::vector<bool> unused(program.values.size(), true);
  for (const ValueId fetch : program.fetches) unused[fetch] = false;
  for (int i = static_cast<int>(program.code.size()) - 1; i >= 0; --i) {
    const Instruction& instruction = program.code[i];
    const Access access = nest.Around(i) >= 0 ? AccessOf(instruction) : Access::kUnknown;
    if (access == Access::kPush) {
      unused[instruction.inputs[1]] = false;
    } else if (access != Access::kPop ||
               (instruction.outputs[0] != kNoValue && !unused[instruction.outputs[0]])) {
      ForEachOperand(instruction, [&](ValueId value) { unused[value] = false; });
    }
  }
  std::vector<bool> removed(program.values.size());
  program.Rewrite([&](const Instruction& instruction) {
    if (!is_stack(instruction))
      return instruction.inputs.empty() || !removed[instruction.inputs[0]];
    removed[instruction.outputs[0]] = unused[instruction.outputs[0]];
    return !unused[instruction.outputs[0]];
  });
  RemoveDeadCode(program);
}

}  // namespace headrace
