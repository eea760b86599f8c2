#include "compiler/program.h"

#include <utility>

#include "graph/op_registry.h"

namespace headrace {

void Value::MakeConstant(Tensor value) {
  kind = Kind::kConstant;
  // Shape functions know an absent input by its invalid dtype.
  facts = value.present() ? ValueFacts{value.dtype(), value.shape()} : ValueFacts{};
  tensor = std::move(value);
  derived = std::make_shared<DerivedCache>();
}

ValueId Program::AddValue(DType dtype, Value::Kind kind) {
  Value& value = values.emplace_back();
  value.kind = kind;
  value.facts.dtype = dtype;
  return static_cast<ValueId>(values.size() - 1);
}

ValueId Program::AddConstant(Tensor value) {
  const ValueId id = AddValue(value.dtype());
  values[id].MakeConstant(std::move(value));
  return id;
}

Instruction Program::NewInstruction(std::shared_ptr<const NodeInfo> node, const Device* device,
                                    std::vector<ValueId> inputs) {
  Instruction instruction{std::move(node), device, std::move(inputs)};
  for (const DType dtype : instruction.node->output_types) {
    instruction.outputs.push_back(IsRef(dtype) ? kNoValue : AddValue(dtype));
  }
  instruction.done = AddValue(DType::kInvalid);
  return instruction;
}

Instruction Program::NewInstruction(std::string_view op, std::string name, const Device* device,
                                    std::vector<ValueId> inputs, Attrs attrs) {
  std::vector<DType> types;
  types.reserve(inputs.size());
  for (const ValueId input : inputs) {
    const Value& value = values[input];
    types.push_back(value.kind == Value::Kind::kVariable ? value.variable->dtype()
                                                         : value.facts.dtype);
  }
  return NewInstruction(
      MakeNodeInfo(OpRegistry::Global().at(op), std::move(name), std::move(attrs), types), device,
      std::move(inputs));
}

void Program::Rewrite(FunctionRef<bool(Instruction&)> visit) {
  size_t kept = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    if (!visit(code[i])) continue;
    if (kept != i) code[kept] = std::move(code[i]);
    ++kept;
  }
  code.resize(kept);
}

std::vector<int> Program::Producers() const {
  std::vector<int> producers(values.size(), -1);
  for (int i = 0; i < std::ssize(code); ++i) {
    for (const ValueId output : code[i].outputs) {
      if (output != kNoValue) producers[output] = i;
    }
    if (code[i].done != kNoValue) producers[code[i].done] = i;
  }
  return producers;
}

std::vector<int> Program::UseCounts() const {
  std::vector<int> uses(values.size());
  const auto use = [&](ValueId value) { ++uses[value]; };
  for (const Instruction& instruction : code) ForEachOperand(instruction, use);
  for (const ValueId value : fetches) use(value);
  for (const ValueId value : targets) use(value);
  return uses;
}

bool Program::HappensBefore(int first, int second) const {
  const int earlier = code[first].segment;
  const int later = code[second].segment;
  return earlier == later ? first < second : segments[later].ancestors.contains(earlier);
}

std::string Program::ToString() const {
  const auto list = [](const std::vector<ValueId>& ids) {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const ValueId id : ids) names.push_back(id == kNoValue ? "_" : StrCat('%', id));
    return StrJoin(names, ", ");
  };
  std::string text;
  for (const Instruction& instruction : code) {
    text += StrCat('[', instruction.segment, "] ", list(instruction.outputs), " = ",
                   instruction.node->op->name(), '(', list(instruction.inputs), ')');
    if (instruction.guard != kNoValue) text += StrCat(" if %", instruction.guard);
    text += StrCat(instruction.late ? " late" : "", "  # ", instruction.node->name, '\n');
  }
  return text;
}

}  // namespace headrace
