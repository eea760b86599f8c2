// Scaling each channel of `x * filter + bias` is scaling the filter and the bias. This runs before
// the shapes of the feeds are known, so that all the plans of a signature share the new filter.
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "compiler/passes.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

Tensor Compute(std::string_view op, const std::vector<Tensor>& inputs) {
  const std::vector<DType> types(inputs.size(), inputs[0].dtype());
  return EvaluateNode(MakeNodeInfo(OpRegistry::Global().at(op), std::string(op), {}, types),
                      inputs)[0];
}

bool IsFinite(const Tensor& tensor) {
  const Tensor finite = Compute("IsFinite", {tensor});
  return std::ranges::count(std::span(finite.data<bool>(), finite.num_elements()), false) == 0;
}

bool HasChannelsLast(const NodeInfo& node) {
  const AttrValue* format = node.attrs.Find("data_format");
  return format == nullptr || format->AsString().ends_with('C');
}

bool IsOneOf(const Instruction& instruction, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, instruction.node->op->name()) > 0;
}

class Folder {
 public:
  explicit Folder(Program& program)
      : program_(program), producers_(program.Producers()), uses_(program.values.size()) {
    for (const Instruction& instruction : program.code)
      ForEachOperand(instruction, [&](ValueId value) { ++uses_[value]; });
    for (const ValueId fetch : program.fetches) ++uses_[fetch];
    for (const ValueId target : program.targets) ++uses_[target];
  }

  void FoldMul(Instruction& mul) {
    const int side = ConstantSide(mul);
    const ValueId x = mul.inputs[1 - side];
    if (!IsPerChannel(mul.inputs[side], x)) return;
    const std::optional<Layer> layer = FindLayer(x);
    if (layer && Scale(*layer, Vector(mul.inputs[side]))) Replace(mul, "Identity", {x});
  }

  void FoldBatchNorm(Instruction& norm) {
    const ValueId x = norm.inputs[0];
    const auto is_parameter = [&](ValueId v) { return IsPerChannel(v, x) && Rank(v) == 1; };
    const auto is_used = [&](ValueId v) { return uses_[v] > 0; };
    const std::optional<Layer> layer = FindLayer(x);
    if (!layer || Rank(x) != 4 || norm.node->attr("is_training").AsBool() ||
        !HasChannelsLast(*norm.node) ||
        !std::all_of(norm.inputs.begin() + 1, norm.inputs.end(), is_parameter) ||
        std::any_of(norm.outputs.begin() + 1, norm.outputs.end(), is_used)) {
      return;
    }
    const auto input = [&](int i) { return Vector(norm.inputs[i]); };
    const Tensor epsilon =
        Tensor::Filled(input(1).dtype(), {}, norm.node->attr("epsilon").AsFloat());
    const Tensor factors =
        Compute("Div", {input(1), Compute("Sqrt", {Compute("Add", {input(4), epsilon})})});
    if (!Scale(*layer, factors)) return;
    const Tensor shift = Compute("Sub", {input(2), Compute("Mul", {input(3), factors})});
    if (layer->biases.empty()) return Replace(norm, "BiasAdd", {x, AddConstant(shift)});
    ValueId& bias = *layer->biases[0];
    bias = AddConstant(Compute("Add", {program_.values[bias].tensor, shift}));
    Replace(norm, "Identity", {x});
  }

 private:
  // A product and the sums after it, whose results have no other use.
  struct Layer {
    Instruction* product = nullptr;
    std::vector<ValueId*> biases;  // among the inputs of the sums
  };

  int Rank(ValueId value) const { return program_.values[value].facts.shape.rank(); }
  int ConstantSide(const Instruction& binary) const {
    return program_.values[binary.inputs[1]].is_constant() ? 1 : 0;
  }
  Tensor Vector(ValueId constant) const {
    const Tensor& tensor = program_.values[constant].tensor;
    return tensor.Reshaped({tensor.num_elements()});
  }

  // Whether `constant` has one number for each channel of `x`, and broadcasts to it.
  bool IsPerChannel(ValueId constant, ValueId x) const {
    const Value& value = program_.values[constant];
    const ValueFacts& facts = program_.values[x].facts;
    if (!value.is_constant() || value.tensor.dtype() != facts.dtype) return false;
    const int64_t count = value.tensor.num_elements();
    return count > 0 && Rank(constant) > 0 && Rank(constant) <= Rank(x) &&
           value.tensor.shape().dim(-1) == count && facts.shape.dim(-1) == count;
  }

  std::optional<Layer> FindLayer(ValueId x) {
    const DType dtype = program_.values[x].facts.dtype;
    if (dtype != DType::kFloat32 && dtype != DType::kFloat64) return {};
    Layer layer;
    while (uses_[x] == 1 && producers_[x] >= 0) {
      Instruction& source = program_.code[producers_[x]];
      if (!HasChannelsLast(*source.node)) return {};
      if (IsOneOf(source, {"MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative"})) {
        // A filter that several products share would be copied for each.
        const Value& filter = program_.values[source.inputs[1]];
        if (!filter.is_constant() || !filter.tensor.present() || uses_[source.inputs[1]] > 1) break;
        layer.product = &source;
        return layer;
      }
      if (IsOneOf(source, {"BiasAdd", "Add", "AddV2"})) {
        const int side = ConstantSide(source);
        x = source.inputs[1 - side];
        if (!IsPerChannel(source.inputs[side], x)) break;
        layer.biases.push_back(&source.inputs[side]);
      } else if (IsOneOf(source, {"Identity"})) {
        x = source.inputs[0];
      } else {
        break;
      }
    }
    return {};
  }

  // Returns whether it did. A factor that is not finite would turn a filter's zeros into NaN.
  bool Scale(const Layer& layer, const Tensor& factors) {
    if (!IsFinite(factors)) return false;
    const AttrValue* transposed = layer.product->node->attrs.Find("transpose_b");
    const Tensor filter = program_.values[layer.product->inputs[1]].tensor;
    const int64_t channels = factors.num_elements();
    const int64_t depth = filter.num_elements() / channels;
    const Tensor scaled =
        transposed != nullptr && transposed->AsBool()
            ? Compute("Mul", {filter.Reshaped({channels, depth}), factors.Reshaped({channels, 1})})
            : Compute("Mul", {filter.Reshaped({depth, channels}), factors});
    layer.product->inputs[1] = AddConstant(scaled.Reshaped(filter.shape()));
    for (ValueId* bias : layer.biases)
      *bias = AddConstant(Compute("Mul", {program_.values[*bias].tensor, factors}));
    return true;
  }

  ValueId AddConstant(Tensor tensor) {
    const ValueId id = program_.AddConstant(std::move(tensor));
    uses_.resize(program_.values.size(), 1);
    producers_.resize(program_.values.size(), -1);
    return id;
  }

  // Keeps the instruction's place, its guard and its first result.
  void Replace(Instruction& old, std::string_view op, std::vector<ValueId> inputs) {
    const std::vector<DType> types(inputs.size(), program_.values[inputs[0]].facts.dtype);
    old.node = MakeNodeInfo(OpRegistry::Global().at(op), old.node->name, {}, types);
    old.inputs = std::move(inputs);
    old.outputs.resize(1);
  }

  Program& program_;
  std::vector<int> producers_;
  std::vector<int> uses_;
};

}  // namespace

void FoldBatchNorms(Program& program) {
  Folder folder(program);
  for (Instruction& instruction : program.code) {
    if (IsOneOf(instruction, {"Mul"})) folder.FoldMul(instruction);
    if (IsOneOf(instruction, {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}))
      folder.FoldBatchNorm(instruction);
  }
}

}  // namespace headrace
