#include "runtime/trace.h"

#include <algorithm>

namespace headrace {
namespace {

// The tensor that holds the value, seen through views. Empty for a feed or a constant.
std::string NameOf(const Plan& plan, std::span<const int> producers, ValueId value) {
  const ValueId root = plan.SlotOf(value);
  if (const auto& variable = plan.program.values[root].variable) return variable->name();
  if (producers[root] < 0) return {};
  const Instruction& producer = plan.program.code[producers[root]];
  const int64_t index = std::ranges::find(producer.outputs, root) - producer.outputs.begin();
  if (const FusedGroup* group = producer.group.get())
    return group->members[group->outputs[index] - group->num_inputs].node->name;
  return index == 0 ? producer.node->name : StrCat(producer.node->name, ':', index);
}

// Empty if it is the caller of a partial run.
std::string SenderOf(const Program& program, const Instruction& receiver) {
  const auto send = std::ranges::find_if(program.code, [&](const Instruction& each) {
    return each.node->op->name() == "_Send" &&
           each.node->attr("channel") == receiver.node->attr("channel");
  });
  return send != program.code.end() ? send->node->name : "";
}

}  // namespace

std::vector<RunReport::NodeTiming> TimingsOf(const Plan& plan, std::span<const int> producers,
                                             const Instruction& instruction,
                                             std::span<const Tensor> outputs,
                                             std::chrono::nanoseconds duration) {
  const FusedGroup* group = instruction.group.get();
  // The members of a group run interleaved, so each is given an equal share of its time.
  const int64_t share = duration.count() / (group != nullptr ? std::ssize(group->members) : 1);
  const std::chrono::nanoseconds start =
      std::chrono::system_clock::now().time_since_epoch() - duration;
  std::vector<RunReport::NodeTiming> timings;
  const auto add = [&](const NodeInfo& node, std::vector<std::string> inputs) {
    std::erase(inputs, "");
    timings.push_back({node.name, node.op->name(), node.origin, instruction.device->name(),
                       start.count() + share * std::ssize(timings), share, std::move(inputs)});
  };

  std::vector<std::string> names;
  names.reserve(instruction.inputs.size());
  for (const ValueId input : instruction.inputs) names.push_back(NameOf(plan, producers, input));
  if (instruction.node->op->name() == "_Recv") names.push_back(SenderOf(plan.program, instruction));
  if (group == nullptr) {
    add(*instruction.node, std::move(names));
    for (const Tensor& output : outputs) timings[0].outputs.push_back(output.type());
    return timings;
  }
  for (const FusedGroup::Member& member : group->members) {
    std::vector<std::string> inputs;
    inputs.reserve(member.operands.size());
    for (const int operand : member.operands) inputs.push_back(names[operand]);
    add(*member.node, std::move(inputs));
    names.push_back(member.node->name);
  }
  for (size_t i = 0; i < outputs.size(); ++i)
    timings[group->outputs[i] - group->num_inputs].outputs = {outputs[i].type()};
  return timings;
}

}  // namespace headrace
