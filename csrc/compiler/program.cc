#include "compiler/program.h"

#include <utility>

#include "graph/op_registry.h"

namespace headrace {
namespace {

// The first version of the op could not tell a scalar from an unknown shape.
Shape DeclaredShape(const NodeInfo& variable) {
  const Shape& shape = variable.attr("shape").AsShape();
  return shape.is_scalar() && variable.op->name() == "Variable" ? Shape::Unknown() : shape;
}

}  // namespace

void Value::MakeConstant(Tensor value) {
  kind = Kind::kConstant;
  // Shape functions know an absent input by its invalid dtype.
  facts = value.present() ? ValueFacts{value.dtype(), value.shape()} : ValueFacts{};
  tensor = std::move(value);
  derived = std::make_shared<DerivedCache>();
}

std::vector<std::shared_ptr<const NodeInfo>> MembersOf(const Instruction& instruction) {
  if (!instruction.row_members.empty()) return instruction.row_members;
  if (!instruction.group) return {instruction.node};
  std::vector<std::shared_ptr<const NodeInfo>> nodes;
  nodes.reserve(instruction.group->members.size());
  for (const FusedGroup::Member& member : instruction.group->members) nodes.push_back(member.node);
  return nodes;
}

bool IsStaticView(const Program& program, const Instruction& instruction) {
  if (instruction.late || instruction.inputs.empty() || instruction.outputs.size() != 1 ||
      instruction.outputs[0] == kNoValue) {
    return false;
  }
  return IsView(*instruction.node, program.values[instruction.inputs[0]].facts.shape,
                program.values[instruction.outputs[0]].facts.shape);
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

ValueId Program::AddVariable(std::shared_ptr<const NodeInfo> declaration, const Device& home,
                             bool reshapable) {
  const DType dtype = declaration->attr("dtype").AsType();
  const auto variable = home.resources().FindOrCreate<Variable>(*declaration, [&] {
    const bool is_on_gpu = home.memory() != nullptr && kGpuFloatTypes.contains(dtype) &&
                           home.memory()->Computes(dtype);
    return std::make_shared<Variable>(declaration->name, dtype, DeclaredShape(*declaration),
                                      is_on_gpu ? home.shared_memory() : nullptr);
  });
  if (variable->dtype() != dtype) {
    throw InvalidArgument("Variable ", variable->name(), " has this shared name, but dtype ",
                          variable->dtype());
  }
  const ValueId id = AddValue(declaration->output_types[0], Value::Kind::kVariable);
  values[id].variable = variable;
  values[id].declaration = std::move(declaration);
  values[id].home = variable->memory() == home.memory() ? &home : &home.host();
  values[id].reshapable = reshapable;
  return id;
}

ValueId Program::AddHandleTo(ValueId variable) {
  const ValueId id = AddConstant(Tensor::Scalar<Handle>(values[variable].variable));
  values[id].declaration = values[variable].declaration;
  values[id].home = values[variable].home;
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

Error Program::Blame(const Error& error, const Instruction& instruction,
                     std::span<const Shape> input_shapes) const {
  const FusedGroup* group = instruction.group.get();
  for (size_t i = 0; group != nullptr && i < group->members.size(); ++i) {
    const FusedGroup::Member& member = group->members[i];
    if (member.node->name != error.node()) continue;
    std::vector<Shape> shapes;
    shapes.reserve(member.operands.size());
    for (const int operand : member.operands) {
      shapes.push_back(operand < group->num_inputs ? input_shapes[operand]
                                                   : values[instruction.outputs[0]].facts.shape);
    }
    return headrace::Blame({error.code(), error.message()}, *member.node, shapes);
  }
  return headrace::Blame(error, *instruction.node, input_shapes);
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
