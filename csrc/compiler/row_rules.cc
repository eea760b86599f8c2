#include "compiler/row_rules.h"

#include <algorithm>
#include <string_view>

namespace headrace {
namespace {

// Every block reads the whole of a product's other matrix, or adds to it, so it must stay in cache.
constexpr int64_t kLargestMatrix = 4096;

class RuleFinder {
 public:
  RuleFinder(const Program& program, const Instruction& instruction)
      : program_(program), instruction_(instruction), node_(*instruction.node) {}

  std::optional<RowRule> Find() const {
    if (instruction_.group || node_.is(Trait::kElementwise)) return Elementwise();
    if (IsOneOf({"Sum", "Mean", "Max", "Min", "Prod"})) return Reduction();
    if (IsOneOf({"BiasAddGrad"})) return Summed({0});
    if (IsOneOf({"MatMul"})) return Product();
    if (IsOneOf({"Gather", "GatherV2", "ResourceGather"})) return Gather();
    if (IsOneOf({"ConcatV2"})) return Joined();
    if (IsOneOf({"Softmax", "LogSoftmax"}) && input(0).rank() > 1) return Kept({0});
    // These leave the first axis alone if they leave its size.
    if (IsOneOf({"Tile", "Slice", "Pad", "SplitV"})) return Kept({0});
    if (IsOneOf({"Split"})) return Kept({1});
    return std::nullopt;
  }

 private:
  bool IsOneOf(std::initializer_list<std::string_view> ops) const {
    return std::ranges::count(ops, node_.op->name()) > 0;
  }
  int num_inputs() const { return static_cast<int>(instruction_.inputs.size()); }
  const Value& operand(int i) const { return program_.values[instruction_.inputs[i]]; }
  const Shape& input(int i) const { return operand(i).facts.shape; }
  const ValueFacts& result() const { return program_.values[instruction_.outputs[0]].facts; }
  static int64_t RowsOf(const Shape& shape) { return shape.rank() > 0 ? shape.dim(0) : 1; }

  std::optional<RowRule> Cut(const std::vector<int>& inputs) const {
    if (inputs.empty()) return std::nullopt;
    RowRule rule = {RowsOf(input(inputs[0])), std::vector<bool>(num_inputs())};
    for (const int i : inputs) {
      if (rule.rows == 1 || RowsOf(input(i)) != rule.rows) return std::nullopt;
      rule.is_cut[i] = true;
    }
    return rule;
  }

  std::optional<RowRule> Kept(const std::vector<int>& inputs) const {
    std::optional<RowRule> rule = Cut(inputs);
    for (const ValueId output : instruction_.outputs) {
      if (rule && RowsOf(program_.values[output].facts.shape) != rule->rows) rule.reset();
    }
    return rule;
  }

  std::optional<RowRule> Summed(const std::vector<int>& inputs) const {
    const bool is_wide = result().dtype == DType::kFloat32 || result().dtype == DType::kFloat64;
    if (!is_wide || result().shape.num_elements() > kLargestMatrix) return std::nullopt;
    std::optional<RowRule> rule = Cut(inputs);
    if (!rule) return std::nullopt;
    rule->sums = true;
    rule->shared_elements = result().shape.num_elements();
    return rule;
  }

  std::optional<RowRule> Elementwise() const {
    const Shape& shape = result().shape;
    const OperandShapeFn align = node_.op->operand_shape_function();
    std::vector<int> cut;
    for (int i = 0; i < num_inputs(); ++i) {
      const Shape aligned = align != nullptr ? align(node_, i, input(i), shape) : input(i);
      if (aligned.rank() == shape.rank() && RowsOf(aligned) > 1) cut.push_back(i);
    }
    return Kept(cut);
  }

  std::optional<RowRule> Reduction() const {
    if (!operand(1).is_constant()) return std::nullopt;
    const bool takes_rows = std::ranges::any_of(operand(1).tensor.ToInts(), [&](int64_t axis) {
      return axis == 0 || axis == -input(0).rank();
    });
    if (!takes_rows) return Kept({0});
    return IsOneOf({"Sum"}) ? Summed({0}) : std::nullopt;
  }

  std::optional<RowRule> Product() const {
    if (node_.attr("transpose_a").AsBool())
      return node_.attr("transpose_b").AsBool() ? std::nullopt : Summed({0, 1});
    if (input(1).num_elements() > kLargestMatrix) return std::nullopt;
    std::optional<RowRule> rule = Kept({0});
    if (rule) rule->shared_elements = input(1).num_elements();
    return rule;
  }

  std::optional<RowRule> Gather() const {
    const bool has_batch = result().shape.rank() != input(0).rank() - 1 + input(1).rank();
    const bool takes_rows =
        num_inputs() == 2 || (operand(2).is_constant() && operand(2).tensor.ToInts()[0] == 0);
    return takes_rows && !has_batch ? Kept({1}) : std::nullopt;
  }

  std::optional<RowRule> Joined() const {
    std::vector<int> parts(num_inputs() - 1);
    for (int i = 0; i < std::ssize(parts); ++i) parts[i] = i;
    return Kept(parts);
  }

  const Program& program_;
  const Instruction& instruction_;
  const NodeInfo& node_;
};

}  // namespace

std::optional<RowRule> FindRowRule(const Program& program, const Instruction& instruction) {
  const auto is_ordinary = [&](ValueId id) {
    if (id == kNoValue) return false;
    const Value& value = program.values[id];
    return value.kind != Value::Kind::kVariable && value.kind != Value::Kind::kVariableMemory &&
           IsPlain(value.facts.dtype) && value.facts.shape.is_known() &&
           value.facts.shape.num_elements() > 0;
  };
  if (instruction.late || instruction.node->is(Trait::kStateful) || instruction.outputs.empty() ||
      instruction.device->memory() != nullptr ||
      !std::ranges::all_of(instruction.inputs, is_ordinary) ||
      !std::ranges::all_of(instruction.outputs, is_ordinary)) {
    return std::nullopt;
  }
  return RuleFinder(program, instruction).Find();
}

}  // namespace headrace
