// As a graph has it, a restore reads every tensor and then assigns each, which takes the memory of
// a second model. Here RestoreV2 becomes _PrepareRestore, which also sees the variables. For each
// it checks the stored tensor and yields a handle to it, which _FinishRestore reads into the
// variable. Prune has put the writes last, so all is checked before anything changes.
#include <algorithm>
#include <utility>

#include "compiler/passes.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

std::shared_ptr<NodeInfo> AsOp(const NodeInfo& node, std::string_view op) {
  auto copy = std::make_shared<NodeInfo>(node);
  copy->op = &OpRegistry::Global().at(op);
  return copy;
}

// `assignments` has the position of the instruction that assigns each value, or -1.
void Rewrite(Program& program, Instruction& restore, const std::vector<int>& assignments) {
  const std::shared_ptr<NodeInfo> node = AsOp(*restore.node, "_PrepareRestore");
  std::vector<int64_t> variable_inputs(restore.outputs.size(), -1);
  std::vector<bool> keep_shapes(restore.outputs.size());
  for (size_t i = 0; i < restore.outputs.size(); ++i) {
    const ValueId value = restore.outputs[i];
    if (assignments[value] < 0) continue;
    Instruction& assign = program.code[assignments[value]];
    const AttrValue* validates = assign.node->attrs.Find("validate_shape");
    keep_shapes[i] = validates != nullptr && validates->AsBool();
    variable_inputs[i] = std::ssize(restore.inputs);
    restore.inputs.push_back(assign.inputs[0]);
    node->input_uses.push_back(InputUse::kReadVariable);
    node->output_types[i] = program.values[value].facts.dtype = DType::kVariant;
    assign.node = AsOp(*assign.node, "_FinishRestore");
  }
  node->attrs.Set("variable_inputs", std::move(variable_inputs));
  node->attrs.Set("keep_shapes", std::move(keep_shapes));
  restore.node = node;
}

}  // namespace

void RestoreInPlace(Program& program) {
  const auto restores = [](const Instruction& i) { return i.node->op->name() == "RestoreV2"; };
  if (std::ranges::none_of(program.code, restores)) return;
  const std::vector<int> producers = program.Producers();
  const std::vector<int> uses = program.UseCounts();
  std::vector<int> assignments(program.values.size(), -1);
  int last_marker = -1;  // a loop would use one handle many times
  for (int i = 0; i < std::ssize(program.code); ++i) {
    const Instruction& assign = program.code[i];
    if (assign.marker != Marker::kNone) last_marker = i;
    if (assign.inputs.size() != 2 || assign.use(0) != InputUse::kAssignVariable) continue;
    const ValueId value = assign.inputs[1];
    if (uses[value] == 1 && producers[value] > last_marker) assignments[value] = i;
  }
  for (Instruction& instruction : program.code) {
    if (restores(instruction)) Rewrite(program, instruction, assignments);
  }
}

}  // namespace headrace
