#include "runtime/partition_report.h"

#include <map>
#include <set>

#include "graph/op_registry.h"

namespace headrace {
namespace {

class PartitionWriter {
 public:
  explicit PartitionWriter(const Program& program) : program_(program) {}

  void Add(const Instruction& instruction) {
    std::vector<std::string> inputs;
    inputs.reserve(instruction.inputs.size());
    for (const ValueId input : instruction.inputs) inputs.push_back(NameOf(input));
    if (instruction.group) return AddGroup(instruction, std::move(inputs));
    const std::string name = AddNode(instruction.node, std::move(inputs));
    for (size_t i = 0; i < instruction.outputs.size(); ++i) {
      names_[instruction.outputs[i]] = i == 0 ? name : StrCat(name, ':', i);
    }
  }

  std::vector<RunReport::PartitionNode> Finish() { return std::move(nodes_); }

 private:
  void AddGroup(const Instruction& fused, std::vector<std::string> values) {
    for (const FusedGroup::Member& member : fused.group->members) {
      std::vector<std::string> inputs;
      inputs.reserve(member.operands.size());
      for (const int operand : member.operands) inputs.push_back(values[operand]);
      values.push_back(AddNode(member.node, std::move(inputs)));
    }
    for (size_t i = 0; i < fused.outputs.size(); ++i)
      names_[fused.outputs[i]] = values[fused.group->outputs[i]];
  }

  // Instructions that the compiler adds share the names of the nodes that they serve.
  std::string AddNode(std::shared_ptr<const NodeInfo> node, std::vector<std::string> inputs) {
    if (!taken_.insert(node->name).second) {
      auto renamed = std::make_shared<NodeInfo>(*node);
      renamed->name += StrCat("/_", nodes_.size());
      node = std::move(renamed);
    }
    return nodes_.emplace_back(RunReport::PartitionNode{std::move(node), std::move(inputs)})
        .info->name;
  }

  // A value that no instruction computes gets a node when it is first used.
  std::string NameOf(ValueId id) {
    if (const auto known = names_.find(id); known != names_.end()) return known->second;
    const Value& value = program_.values[id];
    Attrs attrs = {{"dtype", value.variable ? value.variable->dtype() : value.facts.dtype}};
    const char* op = value.variable ? "VariableV2" : "Placeholder";
    if (value.is_constant() && value.tensor.present()) {
      op = "Const";
      attrs.Set("value", value.tensor);
    } else {
      attrs.Set("shape", value.facts.shape);
    }
    const std::string name = value.variable ? value.variable->name() : StrCat("value_", id);
    return names_[id] = AddNode(std::make_shared<NodeInfo>(
                                    NodeInfo{&OpRegistry::Global().at(op), name, std::move(attrs)}),
                                {});
  }

  const Program& program_;
  std::map<ValueId, std::string> names_;
  std::set<std::string> taken_;
  std::vector<RunReport::PartitionNode> nodes_;
};

}  // namespace

std::vector<RunReport::Partition> DescribePartitions(const Program& program) {
  std::map<const Device*, PartitionWriter> writers;
  for (const Instruction& instruction : program.code) {
    writers.try_emplace(instruction.device, program).first->second.Add(instruction);
  }
  std::vector<RunReport::Partition> partitions;
  partitions.reserve(writers.size());
  for (auto& [device, writer] : writers) partitions.push_back({device->name(), writer.Finish()});
  return partitions;
}

}  // namespace headrace
