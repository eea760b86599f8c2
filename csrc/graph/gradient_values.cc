#include "graph/gradient_values.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "graph/control_flow.h"
#include "graph/idioms.h"

namespace headrace {
namespace {

using Part = Output GradientValue::*;

std::vector<Output> Collect(std::span<const GradientValue> gradients, Part part) {
  std::vector<Output> parts;
  for (const GradientValue& gradient : gradients) parts.push_back(gradient.*part);
  return parts;
}

// Indices or shapes in one dtype: int64 if any has it.
std::vector<Output> Widened(const Builder& b, std::vector<Output> parts) {
  if (std::ranges::any_of(parts, [](Output part) { return part.dtype() == DType::kInt64; })) {
    for (Output& part : parts) part = CastTo(b, part, DType::kInt64);
  }
  return parts;
}

Output ConcatRows(const Builder& outer, std::vector<Output> parts) {
  const Builder b = outer.Scoped("concat");
  parts.push_back(b.Int(0, DType::kInt32, "axis"));
  return b.Op("ConcatV2", std::move(parts), {}, Builder::kScopeName);
}

Output AddAll(const Builder& b, std::vector<Output> terms) {
  return terms.size() == 1 ? terms[0] : b.Op("AddN", std::move(terms));
}

// Each device sends one partial sum, and not all its terms.
Output AddByDevice(const Builder& b, const std::vector<Output>& terms) {
  std::map<std::string, std::vector<Output>> by_device;
  for (const Output term : terms) by_device[term.node->device()].push_back(term);
  std::vector<Output> sums;
  sums.reserve(by_device.size());
  for (const auto& [device, local] : by_device) {
    sums.push_back(AddAll(Beside(b, local[0].node), local));
  }
  return AddAll(b, std::move(sums));
}

Output AddInChain(const Builder& b, const std::vector<Output>& terms) {
  Output sum = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) sum = b.Op("AddN", {sum, terms[i]});
  return sum;
}

// tf.group: a NoOp after the nodes, through one NoOp for each device if they are on several.
Node* Group(const Builder& outer, const std::vector<Node*>& nodes) {
  std::map<std::string, std::vector<Node*>> by_device;
  for (Node* node : nodes) {
    std::vector<Node*>& local = by_device[node->device()];
    if (std::ranges::find(local, node) == local.end()) local.push_back(node);
  }
  const Builder b = outer.Scoped("group_deps");
  const bool alone = by_device.size() == 1;
  std::vector<Node*> groups;
  for (const auto& [device, local] : by_device) {
    NodeScope scope = b.After(local).scope();
    scope.device = device;
    groups.push_back(
        Builder(b.graph(), scope).AddNode("NoOp", {}, {}, alone ? Builder::kScopeName : ""));
  }
  return alone ? groups[0] : b.After(groups).AddNode("NoOp", {}, {}, Builder::kScopeName);
}

DType GradientType(Output of) {
  if (of.dtype() != DType::kResource) return BaseType(of.dtype());
  const std::vector<TensorType>& contents = of.facts().contents;
  return contents.empty() ? DType::kFloat32 : contents[0].dtype;
}

// A dense gradient as the sparse one that has every row.
GradientValue AllRows(const Builder& b, Output dense) {
  const Output shape = b.Op("Shape", {dense});
  const Output rows = b.Op("StridedSlice", {shape, b.Ints({0}), b.Ints({1}), b.Ints({1})},
                           {{"shrink_axis_mask", 1}});
  return {dense, b.Op("Range", {b.Int(0), rows, b.Int(1)}), shape};
}

}  // namespace

GradientValue SumGradients(const Builder& b, Output of, std::span<const GradientValue> terms,
                           Aggregation aggregation) {
  if (terms.size() < 2) return terms.empty() ? GradientValue{} : terms[0];
  const auto sparse = std::ranges::count_if(terms, &GradientValue::is_sparse);
  std::vector<Output> values = Collect(terms, &GradientValue::values);
  if (std::cmp_equal(sparse, terms.size())) {
    std::vector<Output> indices = Widened(b, Collect(terms, &GradientValue::indices));
    return {ConcatRows(b, std::move(values)), ConcatRows(b, std::move(indices)),
            terms[0].dense_shape};
  }
  if (sparse > 0) {
    const Builder sum = b.Scoped("AddN");
    for (size_t i = 0; i < terms.size(); ++i) values[i] = ToDense(sum, terms[i]);
    return {sum.Op("AddN", std::move(values), {}, Builder::kScopeName), {}, {}};
  }
  if (aggregation == Aggregation::kAddN) return {AddByDevice(b, values), {}, {}};
  if (aggregation == Aggregation::kAccumulate && terms.size() > 2 && values[0].shape().is_known()) {
    return {AddAll(b, std::move(values)), {}, {}};
  }
  return {AddInChain(b.Scoped(of.node->name() + "_gradient_sum"), values), {}, {}};
}

void GateGradients(const Builder& outer, std::span<GradientValue> gradients) {
  std::vector<Node*> producers;
  for (const GradientValue& gradient : gradients) {
    if (gradient) producers.push_back(gradient.values.node);
  }
  if (producers.size() < 2) return;
  NodeScope scope = outer.Scoped("tuple").scope();
  scope.colocated_with.clear();
  const Builder b(outer.graph(), std::move(scope));
  const Builder gated = b.After({Group(b, producers)});
  for (GradientValue& gradient : gradients) {
    if (!gradient) continue;
    gradient.values = Beside(gated, gradient.values.node)
                          .Op("Identity", {gradient.values}, {}, "control_dependency");
  }
}

Output DynamicShape(const Builder& b, Output x) {
  return b.Op(x.dtype() == DType::kResource ? "VariableShape" : "Shape", {x});
}

Output ZeroGradient(const Builder& b, Output of) {
  const CondContext* context = IsFormOf(of.node, "Switch") ? CondContext::Of(of.node) : nullptr;
  if (context == nullptr) {
    if (of.dtype() != DType::kResource) return b.Op("ZerosLike", {of}, {}, "zeros_like");
    return Filled(b, DynamicShape(b, of), GradientType(of), 0);
  }
  // The zeros stand for the branch that did not use the value, and must exist only when that
  // branch is taken: they meet the other branch's gradient in a Merge.
  const Output unused =
      b.AddNode("Switch", {of.node->inputs()[0], context->predicate()})->output(of.index);
  const Builder when_taken = b.After({b.AddNode("Identity", {unused})});
  return Filled(when_taken, DynamicShape(b, unused), GradientType(of), 0);
}

std::vector<GradientValue> SwitchGradients(const Builder& b, const GradientValue& gradient,
                                           Output predicate, std::string_view name) {
  std::vector<GradientValue> sides(2);
  for (const Part part :
       {&GradientValue::values, &GradientValue::indices, &GradientValue::dense_shape}) {
    if (!(gradient.*part)) continue;
    const auto [if_false, if_true] = AddSwitch(b, gradient.*part, predicate, name);
    sides[0].*part = if_false;
    sides[1].*part = if_true;
  }
  return sides;
}

GradientValue MergeGradients(const Builder& outer, std::vector<GradientValue> alternatives) {
  const Builder b = outer.Scoped("cond_grad");
  const std::vector<Output> values = Collect(alternatives, &GradientValue::values);
  if (std::ranges::none_of(alternatives, &GradientValue::is_sparse)) {
    return {b.Op("Merge", values, {}, Builder::kScopeName), {}, {}};
  }
  for (GradientValue& gradient : alternatives) {
    if (!gradient.is_sparse()) gradient = AllRows(b, gradient.values);
  }
  GradientValue merged;
  merged.values = b.Op("Merge", values);
  merged.indices = b.Op("Merge", Widened(b, Collect(alternatives, &GradientValue::indices)));
  const std::vector<Output> shapes = Collect(alternatives, &GradientValue::dense_shape);
  if (std::ranges::find(shapes, Output{}) == shapes.end()) {
    merged.dense_shape = b.Op("Merge", Widened(b, shapes));
  }
  return merged;
}

}  // namespace headrace
