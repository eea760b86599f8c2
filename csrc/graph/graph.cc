#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "graph/function.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

constexpr std::string_view kColocationPrefix = "loc:@";

bool IsValidNodeName(std::string_view name) {
  const auto may_lead = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
  };
  return !name.empty() && may_lead(name.front()) && std::ranges::all_of(name, [&](char c) {
    return may_lead(c) || c == '_' || c == '-' || c == '/' || c == '>';
  });
}

std::vector<DType> TypesOf(const std::vector<Output>& outputs) {
  std::vector<DType> types(outputs.size());
  std::ranges::transform(outputs, types.begin(), &Output::dtype);
  return types;
}

// Evaluates an input only when a shape function asks for its value.
class GraphShapeContext final : public ShapeContext {
 public:
  GraphShapeContext(const NodeInfo& node, std::span<const ValueFacts* const> facts, Graph& graph,
                    const std::vector<Output>& inputs)
      : ShapeContext(node, facts), graph_(graph), inputs_(inputs) {}

  const Tensor* input_value(int i) override {
    values_.resize(inputs_.size());
    if (!values_.at(i).present()) values_[i] = graph_.EvaluateConstant(inputs_[i]);
    return values_[i].present() ? &values_[i] : nullptr;
  }

 private:
  Graph& graph_;
  const std::vector<Output>& inputs_;
  std::vector<Tensor> values_;
};

}  // namespace

const ValueFacts& Output::facts() const { return node->outputs_.at(index); }

std::string Output::name() const { return StrCat(node->name(), ':', index); }

size_t OutputHash::operator()(const Output& output) const {
  return std::hash<const Node*>()(output.node) + static_cast<size_t>(output.index);
}

Output Node::output(int index) {
  if (index < 0 || index >= num_outputs()) {
    throw OutOfRange("Node '", name(), "' (type: '", type(), "', num of outputs: ", num_outputs(),
                     ") does not have output ", index);
  }
  return {this, index};
}

std::vector<std::string> Node::colocated_with() const {
  std::vector<std::string> names;
  if (const AttrValue* groups = attrs().Find("_class")) {
    for (const std::string& group : groups->AsStrings()) {
      if (group.starts_with(kColocationPrefix))
        names.push_back(group.substr(kColocationPrefix.size()));
    }
  }
  return names;
}

Graph::Graph() : library_(std::make_unique<FunctionLibrary>()) {}

Graph::~Graph() = default;

void Graph::CheckOwned(const Node* node) const {
  if (node == nullptr) throw InvalidArgument("An operation is missing");
  if (node->graph_ != this)
    throw InvalidArgument("Node '", node->name(), "' is from another graph");
}

void Graph::CheckOwned(Output output) const {
  CheckOwned(output.node);
  output.node->output(output.index);
}

std::vector<ValueFacts> Graph::InferOutputs(const NodeInfo& info,
                                            const std::vector<Output>& inputs) {
  std::vector<const ValueFacts*> facts;
  facts.reserve(inputs.size());
  for (const Output& input : inputs) facts.push_back(&input.facts());
  return GraphShapeContext(info, facts, *this, inputs).Infer();
}

Node* Graph::AddNode(NodeSpec spec) {
  const OpDef& op = OpRegistry::Global().at(spec.op);
  if (!IsValidNodeName(spec.name))
    throw InvalidArgument("'", spec.name, "' is not a valid node name");
  for (const Output& input : spec.inputs) CheckOwned(input);
  for (const Node* input : spec.control_inputs) CheckOwned(input);
  // Shapes are inferred from these, since the nodes that carry a constant in would hide its value.
  const std::vector<Output> given = spec.inputs;
  if (!spec.verbatim) {
    for (const Output& input : given) {
      if (const ControlContext* owner = input.node->context_) owner->CheckUse(input, spec.context);
    }
    if (spec.context != nullptr) spec.context->Capture(*this, spec);
  }
  if (FindNode(spec.name) != nullptr) {
    throw InvalidArgument("Duplicate node name in graph: '", spec.name, "'");
  }
  library_->Adopt(spec.attrs);
  auto info = MakeNodeInfo(op, std::move(spec.name), std::move(spec.attrs), TypesOf(spec.inputs),
                           std::move(spec.origin));
  std::vector<ValueFacts> outputs = InferOutputs(*info, given);

  Node& node = nodes_.emplace_back();
  node.graph_ = this;
  node.id_ = num_nodes() - 1;
  node.info_ = std::move(info);
  node.device_ = std::move(spec.device);
  node.context_ = spec.context;
  node.inputs_ = std::move(spec.inputs);
  node.outputs_ = std::move(outputs);
  node.consumers_.resize(node.outputs_.size());
  node.may_be_constant_ = !op.has(Trait::kStateful) && !op.has(Trait::kFeedPoint);
  for (size_t i = 0; i < node.inputs_.size(); ++i) {
    const Output input = node.inputs_[i];
    input.node->consumers_[input.index].push_back({&node, static_cast<int>(i)});
    node.may_be_constant_ &= input.node->may_be_constant_ || input.facts().elements.has_value();
  }
  for (Node* input : spec.control_inputs) {
    // The node is new, so if it already waits for `input`, it is the last to do so.
    if (!input->control_outputs_.empty() && input->control_outputs_.back() == &node) continue;
    node.control_inputs_.push_back(input);
    input->control_outputs_.push_back(&node);
  }
  nodes_by_name_.emplace(node.name(), &node);
  if (std::string key = ToLower(node.name()); !name_counts_.contains(key)) {
    SetNameCount(std::move(key), 1);
  }
  return &node;
}

void Graph::SetNameCount(std::string key, int count) {
  const auto entry = name_counts_.try_emplace(std::move(key), 0).first;
  if (earlier_counts_ != nullptr) earlier_counts_->emplace_back(*entry);
  entry->second = count;
}

void Graph::AddAllOrNothing(FunctionRef<void()> add) {
  const int first_node = num_nodes();
  const size_t first_context = contexts_.size();
  FunctionLibrary functions = *library_;
  std::vector<std::pair<std::string, int>> counts;
  auto* const outer_counts = std::exchange(earlier_counts_, &counts);
  try {
    add();
    earlier_counts_ = outer_counts;
    if (outer_counts != nullptr)
      outer_counts->insert(outer_counts->end(), counts.begin(), counts.end());
  } catch (...) {
    earlier_counts_ = outer_counts;
    RemoveNodesFrom(first_node);
    contexts_.resize(first_context);
    *library_ = std::move(functions);
    for (; !counts.empty(); counts.pop_back()) {
      const auto& [key, count] = counts.back();
      name_counts_[key] = count;
      if (count == 0) name_counts_.erase(key);
    }
    throw;
  }
}

void Graph::RemoveNodesFrom(int first) {
  const auto is_removed = [first](const Node* node) { return node->id_ >= first; };
  for (int id = 0; id < first; ++id) {
    std::erase_if(nodes_[id].control_outputs_, is_removed);
    for (std::vector<Use>& uses : nodes_[id].consumers_) {
      std::erase_if(uses, [&](Use use) { return is_removed(use.node); });
    }
  }
  for (; num_nodes() > first; nodes_.pop_back()) nodes_by_name_.erase(nodes_.back().name());
}

std::string Graph::UniqueName(std::string_view name, bool mark_as_used) {
  const std::string key = ToLower(name);
  const auto taken = name_counts_.find(key);
  if (taken == name_counts_.end()) {
    if (mark_as_used) SetNameCount(key, 1);
    return std::string(name);
  }
  int suffix = taken->second;
  while (name_counts_.contains(StrCat(key, '_', suffix))) ++suffix;
  if (mark_as_used) {
    SetNameCount(key, suffix + 1);
    SetNameCount(StrCat(key, '_', suffix), 1);
  }
  return StrCat(name, '_', suffix);
}

ControlContext* Graph::AddContext(std::unique_ptr<ControlContext> context) {
  return contexts_.emplace_back(std::move(context)).get();
}

Node* Graph::FindNode(std::string_view name) const {
  const auto found = nodes_by_name_.find(std::string(name));
  return found == nodes_by_name_.end() ? nullptr : found->second;
}

void Graph::RefineShape(Output output, const Shape& shape) {
  CheckOwned(output);
  Shape& known = output.node->outputs_[output.index].shape;
  known = known.Merge(shape);
}

void Graph::SetDevice(Node* node, std::string device) {
  CheckOwned(node);
  node->device_ = std::move(device);
}

void Graph::SetAttr(Node* node, std::string_view name, AttrValue value) {
  CheckOwned(node);
  Attrs attrs = node->attrs();
  attrs.Set(name, std::move(value));
  library_->Adopt(attrs);
  auto info = MakeNodeInfo(node->op(), node->name(), std::move(attrs), TypesOf(node->inputs_),
                           node->info_->origin);
  if (info->output_types != node->info_->output_types) {
    throw InvalidArgument("Setting attr '", name, "' would change the outputs of '", node->name(),
                          "'");
  }
  node->info_ = std::move(info);
  node->constants_.clear();
}

void Graph::SetContext(Node* node, ControlContext* context) {
  CheckOwned(node);
  node->context_ = context;
}

void Graph::AddControlInput(Node* node, Node* input) {
  CheckOwned(node);
  CheckOwned(input);
  if (std::ranges::count(node->control_inputs_, input) > 0) return;
  node->control_inputs_.push_back(input);
  input->control_outputs_.push_back(node);
}

void Graph::ReplaceInput(Use use, Output input) {
  CheckOwned(use.node);
  CheckOwned(input);
  Node& node = *use.node;
  if (use.index < 0 || use.index >= std::ssize(node.inputs_)) {
    throw OutOfRange("Node '", node.name(), "' does not have input ", use.index);
  }
  std::vector<Output> inputs = node.inputs_;
  const Output replaced = std::exchange(inputs[use.index], input);
  MakeNodeInfo(node.op(), node.name(), node.attrs(), TypesOf(inputs));  // throws on a wrong dtype
  node.inputs_ = std::move(inputs);
  std::erase(replaced.node->consumers_[replaced.index], use);
  input.node->consumers_[input.index].push_back(use);
  // The new edge may close a cycle, which evaluation must not follow.
  node.may_be_constant_ = false;
  node.constants_.clear();
}

}  // namespace headrace
