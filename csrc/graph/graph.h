// The graph that a program builds.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "graph/shape_context.h"

namespace headrace {

class FunctionLibrary;
class Graph;
class Node;
struct NodeSpec;

// A symbolic tensor. The default value stands for none.
struct Output {
  Node* node = nullptr;
  int index = 0;

  explicit operator bool() const { return node != nullptr; }
  const ValueFacts& facts() const;
  // A ref type if the tensor is a ref variable.
  DType dtype() const { return facts().dtype; }
  const Shape& shape() const { return facts().shape; }
  std::string name() const;  // "node:0"
  bool operator==(const Output&) const = default;
};

struct OutputHash {
  size_t operator()(const Output& output) const;
};

// One input of a node.
struct Use {
  Node* node = nullptr;
  int index = 0;

  bool operator==(const Use&) const = default;
};

// A branch or a loop that nodes are added to.
class ControlContext {
 public:
  virtual ~ControlContext() = default;
  // Rewrites the inputs of a node that is about to join this context, adding to `graph` the nodes
  // that carry them in.
  virtual void Capture(Graph& graph, NodeSpec& spec) = 0;
  // Throws unless the nodes of `user`, which may be null, can read this context's `value`.
  virtual void CheckUse(Output value, const ControlContext* user) const = 0;
};

struct NodeSpec {
  std::string op;
  std::string name;            // must be free: see Graph::UniqueName
  std::vector<Output> inputs;  // lists are flattened
  std::vector<Node*> control_inputs;
  Attrs attrs;  // those that the inputs imply, and those with defaults, may be left out
  std::string device;
  std::string origin;
  ControlContext* context = nullptr;
  // For a node on the border of its context, such as an Enter, whose inputs must stay as they are.
  bool verbatim = false;
};

class Node {
 public:
  Graph& graph() const { return *graph_; }
  // How many nodes were added before this one.
  int id() const { return id_; }
  const std::shared_ptr<const NodeInfo>& info() const { return info_; }
  const std::string& name() const { return info_->name; }
  const OpDef& op() const { return *info_->op; }
  const std::string& type() const { return op().name(); }
  const Attrs& attrs() const { return info_->attrs; }
  const AttrValue& attr(std::string_view name) const { return info_->attr(name); }
  // What the program asked for, which may name only part of a device.
  const std::string& device() const { return device_; }
  ControlContext* context() const { return context_; }

  const std::vector<Output>& inputs() const { return inputs_; }
  const std::vector<Node*>& control_inputs() const { return control_inputs_; }
  const std::vector<Node*>& control_outputs() const { return control_outputs_; }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  // Throws OutOfRange.
  Output output(int index);
  const std::vector<Use>& consumers(int index) const { return consumers_.at(index); }
  // The names in the `_class` attribute: the nodes that this one shares a device with.
  std::vector<std::string> colocated_with() const;

 private:
  friend class Graph;
  friend struct Output;

  Graph* graph_ = nullptr;
  int id_ = 0;
  std::shared_ptr<const NodeInfo> info_;
  std::string device_;
  ControlContext* context_ = nullptr;
  std::vector<Output> inputs_;
  std::vector<Node*> control_inputs_;
  std::vector<Node*> control_outputs_;
  std::vector<ValueFacts> outputs_;
  std::vector<std::vector<Use>> consumers_;
  std::vector<Tensor> constants_;  // the outputs, once they have been evaluated
  bool may_be_constant_ = false;
};

// Nodes are never removed once others may have seen them, and their addresses are stable. A graph
// does no locking of its own: whoever shares one between threads holds Lock() while using it.
class Graph {
 public:
  Graph();
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  [[nodiscard]] std::unique_lock<std::recursive_mutex> Lock() const {
    return std::unique_lock(mutex_);
  }

  // Checks the node and infers its shapes. If that throws, the node is not added.
  Node* AddNode(NodeSpec spec);
  // `name`, or else the first of name_1, name_2... that is free. Case is ignored, and name scopes
  // draw on the same names.
  std::string UniqueName(std::string_view name, bool mark_as_used = true);
  ControlContext* AddContext(std::unique_ptr<ControlContext> context);
  // Calls `add`, which may add nodes, names, functions and contexts but changes no earlier one.
  // If it throws, they are all taken back.
  void AddAllOrNothing(FunctionRef<void()> add);
  // Whether this is the first call with `key`. Some gradients add nodes once for each graph.
  bool IsFirstUse(std::string key) { return used_keys_.insert(std::move(key)).second; }

  int num_nodes() const { return static_cast<int>(nodes_.size()); }
  Node* node(int id) { return &nodes_.at(id); }
  Node* FindNode(std::string_view name) const;
  // In the order in which they were added, so each comes after the one around it.
  const std::vector<std::unique_ptr<ControlContext>>& contexts() const { return contexts_; }
  FunctionLibrary& library() const { return *library_; }

  // Changes to a node. A run that was prepared before one does not see it.
  void RefineShape(Output output, const Shape& shape);
  void SetDevice(Node* node, std::string device);
  void SetAttr(Node* node, std::string_view name, AttrValue value);
  void SetContext(Node* node, ControlContext* context);
  void AddControlInput(Node* node, Node* input);
  void ReplaceInput(Use use, Output input);

  // The tensor's value if it depends on no feed and no state. Otherwise absent.
  Tensor EvaluateConstant(Output output);
  // The same, but only through ops with Trait::kStaticValue.
  Tensor StaticValue(Output output);

 private:
  void CheckOwned(const Node* node) const;
  void CheckOwned(Output output) const;
  std::vector<ValueFacts> InferOutputs(const NodeInfo& info, const std::vector<Output>& inputs);
  void SetNameCount(std::string key, int count);
  void RemoveNodesFrom(int first);

  mutable std::recursive_mutex mutex_;
  std::deque<Node> nodes_;
  std::unordered_map<std::string, Node*> nodes_by_name_;
  std::unordered_map<std::string, int> name_counts_;
  // During AddAllOrNothing: each name whose count has changed, and the count before.
  std::vector<std::pair<std::string, int>>* earlier_counts_ = nullptr;
  std::unordered_set<std::string> used_keys_;
  std::vector<std::unique_ptr<ControlContext>> contexts_;
  std::unique_ptr<FunctionLibrary> library_;
};

// Computes one stateless node from constant inputs, or throws. The graph has no kernels of its
// own, so a later layer defines this.
std::vector<Tensor> EvaluateNode(const std::shared_ptr<const NodeInfo>& node,
                                 std::span<const Tensor> inputs);

}  // namespace headrace
