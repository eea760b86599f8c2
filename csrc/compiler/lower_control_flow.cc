#include <utility>

#include "compiler/lowering.h"

namespace headrace {
namespace {

// Whether the body hands the variable on as it is.
bool NeverChanges(const Frame::Variable& variable) {
  Output value = variable.next.node->inputs()[0];
  while (value.node->type() == "Identity" || value.node->type() == "RefIdentity" ||
         FlowOf(*value.node) == Flow::kSwitch) {
    value = value.node->inputs()[0];
  }
  return value == variable.merge->output(0);
}

}  // namespace

Lowering::LoweredNode Lowering::LowerSwitch(const Node& node, const Device* device,
                                            std::vector<Edge>& edges) {
  if (node.inputs()[1].node == scope_->loop_cond) {
    // The side that an instruction is on shows in its place, so it needs no guard.
    LoweredNode lowered{{}, Join(edges, node, device)};
    lowered.outputs.assign(2, {edges[0].value, lowered.control.after, lowered.control.condition});
    Require(lowered.outputs[0].condition, scope_->condition);
    return lowered;
  }
  if (IsVariable(edges[1].value)) {
    // The switches of one conditional must agree, whatever its branches write.
    const auto [entry, added] = scope_->predicates.try_emplace(node.inputs()[1]);
    if (added) entry->second = ReadNow(edges[1], {edges[1]}, node, device);
    edges[1] = entry->second;
  }
  const auto flags = guards().Branch(edges[1].value, edges[1].condition, node.name(), device);
  LoweredNode lowered{{}, Join(edges, node, device)};
  for (const ValueId flag : flags) {
    Edge& output = lowered.outputs.emplace_back(lowered.control);
    output.value = edges[0].value;
    Require(output.condition, {flag});
  }
  return lowered;
}

Lowering::LoweredNode Lowering::LowerMerge(const Node& node, const Device* device,
                                           std::vector<Edge>& edges) {
  const size_t count = node.inputs().size();
  std::vector<ValueId> inputs(2 * count);
  std::vector<Condition> alternatives;
  for (size_t i = 0; i < count; ++i) {
    if (IsHandle(edges[i].value))
      throw Unimplemented("A conditional cannot choose between variables' handles");
    if (IsVariable(edges[i].value)) edges[i] = ReadNow(edges[i], {edges[i]}, node, device);
    inputs[i] = edges[i].value;
    inputs[count + i] = guards().Flag(edges[i].condition, device);
    alternatives.push_back(edges[i].condition);
  }
  const Condition condition = guards().AnyOf(alternatives, node.name(), device);
  return Outputs(Emit(program_.NewInstruction("_Merge", node.name(), device, std::move(inputs)),
                      edges, condition),
                 condition);
}

void Lowering::AddFrame(const Frame& frame) {
  for (const int enter : frame.enters) AddNode(enter, {});
  if (frame.variables.empty()) {
    for (const auto* items : {&frame.head, &frame.body, &frame.tail}) AddItems(*items, {});
    return;
  }
  Node& loop_cond = *nodes_[frame.loop_cond];
  const Device* device = placement_[frame.loop_cond];
  Scope inside{Guards(program_), &loop_cond};
  const std::vector<Carried> carried = BeginLoop(frame, inside);
  Scope* outside = std::exchange(scope_, &inside);
  AddItems(frame.head, {});

  const Edge asked = DataEdge(loop_cond.output(0));
  RequireTaken(asked, loop_cond, device);
  const ValueId predicate =
      Emit(program_.NewInstruction("_Predicate", loop_cond.name(), device, {asked.value}), {asked})
          .outputs[0];
  Emit(program_.NewInstruction("_LoopTest", loop_cond.name(), device, {predicate}), {});
  program_.code.back().marker = Marker::kLoopTest;

  AddItems(frame.body, {});
  const Edge end = EndLoop(frame, carried);
  scope_ = outside;
  AddItems(frame.tail, end);
}

std::vector<Lowering::Carried> Lowering::BeginLoop(const Frame& frame, Scope& inside) {
  const Device* device = placement_[frame.loop_cond];
  std::vector<Edge> entering;
  entering.reserve(frame.enters.size());
  for (const int enter : frame.enters) entering.push_back(lowered_.at(nodes_[enter]).outputs[0]);
  inside.condition = AllOf(entering);

  std::vector<Carried> carried;
  std::vector<ValueId> inputs;
  for (const Frame::Variable& variable : frame.variables) {
    Edge first = DataEdge(variable.first);
    const bool names_variable = IsHandle(first.value) || (IsVariable(first.value) &&
                                                          IsRef(variable.merge->output(0).dtype()));
    if (IsVariable(first.value) && !names_variable)
      first = ReadNow(first, {first}, *variable.merge, device);
    lowered_[variable.merge].outputs = {{first.value}, {}};
    if (!names_variable && !NeverChanges(variable)) {
      carried.push_back({&variable, 0});
      inputs.push_back(first.value);
    }
    if (!variable.merge->consumers(1).empty()) {
      carried.push_back({&variable, 1});
      inputs.push_back(IndexOfInput(*variable.merge, variable.first));
    }
  }
  const Instruction& begin = Emit(
      program_.NewInstruction("_LoopBegin", inside.loop_cond->name(), device, std::move(inputs)),
      entering, inside.condition);
  program_.code.back().marker = Marker::kLoopBegin;

  for (const int enter : frame.enters) {
    LoweredNode& lowered = lowered_.at(nodes_[enter]);
    lowered = {{{lowered.outputs[0].value, begin.done}}, {kNoValue, begin.done}};
  }
  for (const Frame::Variable& variable : frame.variables) {
    LoweredNode& merge = lowered_[variable.merge];
    merge.control.after = merge.outputs[0].after = begin.done;
  }
  for (size_t i = 0; i < carried.size(); ++i)
    lowered_[carried[i].variable->merge].outputs[carried[i].output] = {begin.outputs[i]};
  return carried;
}

Lowering::Edge Lowering::EndLoop(const Frame& frame, const std::vector<Carried>& carried) {
  const Device* device = placement_[frame.loop_cond];
  for (const Frame::Variable& variable : frame.variables) {
    const ValueId current = DataEdge(variable.merge->output(0)).value;
    const Edge next = DataEdge(variable.next);
    RequireTaken(next, *variable.next.node, device);
    if (IsVariable(current)
            ? program_.values[current].variable != program_.values[next.value].variable
            : IsHandle(next.value)) {
      throw Blame(Unimplemented("A loop cannot change which variable a ref or a handle names"),
                  *variable.merge->info());
    }
  }
  std::vector<ValueId> inputs;
  for (const auto& [variable, output] : carried) {
    Edge next = DataEdge(variable->next);
    if (output == 1) next.value = IndexOfInput(*variable->merge, variable->next);
    if (IsVariable(next.value)) next = ReadNow(next, {next}, *variable->next.node, device);
    if (program_.values[next.value].facts.dtype !=
        program_.values[DataEdge(variable->merge->output(output)).value].facts.dtype) {
      throw Blame(InvalidArgument("A loop variable cannot change its dtype"),
                  *variable->merge->info());
    }
    inputs.push_back(next.value);
  }
  Emit(program_.NewInstruction("_LoopEnd", scope_->loop_cond->name(), device, std::move(inputs)),
       {});
  program_.code.back().marker = Marker::kLoopEnd;
  return {kNoValue, program_.code.back().done, scope_->condition};
}

ValueId Lowering::IndexOfInput(const Node& merge, Output input) {
  return program_.AddConstant(Tensor::Scalar<int32_t>(merge.inputs()[0] == input ? 0 : 1));
}

ValueId Lowering::RequireTaken(const Edge& edge, const Node& node, const Device* device) {
  if (edge.condition.empty()) return kNoValue;
  const ValueId flag = guards().Guard(edge.condition, device);
  return Emit(program_.NewInstruction("_RequireTaken", node.name(), device, {flag}), {}).done;
}

}  // namespace headrace
