// Evaluates tensors while the graph is being built.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/function_ref.h"
#include "graph/graph.h"

namespace headrace {
namespace {

// Larger results are not kept on their nodes: they are data, and would double a graph's memory.
constexpr size_t kLargestKept = 1024;
// A few bytes of a file can describe a constant of any size, which loading it must not compute.
constexpr int64_t kMostElements = int64_t{1} << 24;

bool IsAffordable(Node& node) {
  if (node.op().has(Trait::kConstant) || node.op().has(Trait::kView)) return true;
  for (int i = 0; i < node.num_outputs(); ++i) {
    if (node.output(i).shape().num_elements() > kMostElements) return false;
  }
  return true;
}

// Visits the ancestors of `root` that have no value yet, inputs first and without
// recursion. Stops, and returns false, at one that is not `eligible` or that `visit` fails on.
bool VisitUnknown(Output root, FunctionRef<bool(Output)> has_value,
                  FunctionRef<bool(const Node&)> eligible, FunctionRef<bool(Node&)> visit) {
  std::vector<Output> stack = {root};
  while (!stack.empty()) {
    const Output top = stack.back();
    if (has_value(top)) {
      stack.pop_back();
      continue;
    }
    if (!eligible(*top.node)) return false;
    const size_t depth = stack.size();
    for (const Output& input : top.node->inputs()) {
      if (!has_value(input)) stack.push_back(input);
    }
    if (stack.size() == depth && !visit(*top.node)) return false;
  }
  return true;
}

// The value that a shape function found. In TensorFlow the known part of a partly known shape, as
// in shape(x)[1:], can size another tensor but is no constant.
Tensor InferredValue(Output tensor) {
  Tensor value = tensor.facts().KnownValue();
  if (!value.present() || tensor.node->op().has(Trait::kStaticValue)) return value;
  return tensor.node->inputs()[0].facts().elements ? Tensor() : value;
}

}  // namespace

Tensor Graph::EvaluateConstant(Output output) {
  CheckOwned(output);
  std::unordered_map<const Node*, std::vector<Tensor>> computed;
  const auto value_of = [&](Output tensor) {
    if (!tensor.node->constants_.empty()) return tensor.node->constants_[tensor.index];
    const auto found = computed.find(tensor.node);
    return found != computed.end() ? found->second[tensor.index] : InferredValue(tensor);
  };
  const auto evaluate = [&](Node& node) {
    if (!IsAffordable(node)) return false;
    std::vector<Tensor> inputs(node.inputs_.size());
    std::ranges::transform(node.inputs_, inputs.begin(), value_of);
    try {
      const std::vector<Tensor>& values = computed[&node] = EvaluateNode(node.info_, inputs);
      if (std::ranges::all_of(values, [](const Tensor& t) { return t.bytes() <= kLargestKept; })) {
        node.constants_ = values;
      }
    } catch (const Error&) {
      node.may_be_constant_ = false;  // the run that needs the node will report this
    }
    return node.may_be_constant_;
  };
  if (VisitUnknown(
          output, [&](Output tensor) { return value_of(tensor).present(); },
          [](const Node& node) { return node.may_be_constant_; }, evaluate)) {
    return value_of(output);
  }
  output.node->may_be_constant_ = false;  // spares its descendants the same walk
  return {};
}

Tensor Graph::StaticValue(Output output) {
  CheckOwned(output);
  std::unordered_set<const Node*> transparent;
  const auto eligible = [](const Node& node) {
    return node.may_be_constant_ && node.op().has(Trait::kStaticValue);
  };
  const auto is_static = [&](Output tensor) {
    return transparent.contains(tensor.node) ||
           (tensor.node->op().has(Trait::kStaticValue) && tensor.facts().KnownValue().present());
  };
  const bool found = VisitUnknown(output, is_static, eligible,
                                  [&](Node& node) { return transparent.insert(&node).second; });
  return found ? EvaluateConstant(output) : Tensor();
}

}  // namespace headrace
