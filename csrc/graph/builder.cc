#include "graph/builder.h"

#include <algorithm>
#include <utility>

namespace headrace {

Builder Builder::Scoped(std::string_view name) const {
  Builder scoped = *this;
  scoped.scope_.prefix = graph_->UniqueName(StrCat(scope_.prefix, name)) + '/';
  return scoped;
}

Builder Builder::After(const std::vector<Node*>& control_inputs) const {
  Builder after = *this;
  std::vector<Node*>& inputs = after.scope_.control_inputs;
  inputs.insert(inputs.end(), control_inputs.begin(), control_inputs.end());
  return after;
}

Builder Builder::ColocatedWith(const Node* node) const {
  Builder colocated = *this;
  std::vector<std::string> groups = node->colocated_with();
  if (groups.empty()) groups.push_back(node->name());
  std::vector<std::string>& names = colocated.scope_.colocated_with;
  for (std::string& group : groups) {
    const auto place = std::ranges::lower_bound(names, group);
    if (place == names.end() || *place != group) names.insert(place, std::move(group));
  }
  colocated.scope_.device = node->device();
  return colocated;
}

Builder Builder::InContext(ControlContext* context) const {
  Builder inside = *this;
  inside.scope_.context = context;
  inside.scope_.verbatim = false;
  return inside;
}

Builder Builder::OnBorderOf(ControlContext* context) const {
  Builder border = InContext(context);
  border.scope_.verbatim = true;
  return border;
}

Builder Builder::WithoutControlInputs() const {
  Builder unordered = *this;
  unordered.scope_.control_inputs.clear();
  return unordered;
}

Node* Builder::AddNode(std::string_view op, std::vector<Output> inputs, Attrs attrs,
                       std::string_view name) const {
  if (!scope_.colocated_with.empty()) {
    std::vector<std::string> groups = scope_.colocated_with;
    for (std::string& group : groups) group.insert(0, "loc:@");
    attrs.Set("_class", std::move(groups));
  }
  const bool names_scope = name == kScopeName && !scope_.prefix.empty();
  const std::string_view leaf = name.empty() || name == kScopeName ? op : name;
  return graph_->AddNode({
      .op = std::string(op),
      .name = names_scope ? scope_.prefix.substr(0, scope_.prefix.size() - 1)
                          : graph_->UniqueName(StrCat(scope_.prefix, leaf)),
      .inputs = std::move(inputs),
      .control_inputs = scope_.control_inputs,
      .attrs = std::move(attrs),
      .device = scope_.device,
      .origin = scope_.origin,
      .context = scope_.context,
      .verbatim = scope_.verbatim,
  });
}

Output Builder::Op(std::string_view op, std::vector<Output> inputs, Attrs attrs,
                   std::string_view name) const {
  return AddNode(op, std::move(inputs), std::move(attrs), name)->output(0);
}

Output Builder::Const(Tensor value, std::string_view name) const {
  const DType dtype = value.dtype();
  return Op("Const", {}, {{"dtype", dtype}, {"value", std::move(value)}}, name);
}

Output Builder::Scalar(double value, DType dtype, std::string_view name) const {
  return Const(Tensor::Filled(BaseType(dtype), {}, value), name);
}

Output Builder::Int(int64_t value, DType dtype, std::string_view name) const {
  return Const(Tensor::FromInts(BaseType(dtype), {}, Dims{value}), name);
}

Output Builder::Ints(const Dims& values, DType dtype, std::string_view name) const {
  return Const(Tensor::FromInts(BaseType(dtype), {std::ssize(values)}, values), name);
}

}  // namespace headrace
