// Branches in dataflow form: Switch sends a value down one of two edges, and Merge joins them.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/builder.h"

namespace headrace {

class WhileContext;

// A context that may lie inside another. Every context of a graph is one of these.
class NestedContext : public ControlContext {
 public:
  explicit NestedContext(NestedContext* outer)
      : outer_(outer), loop_(outer == nullptr ? nullptr : outer->loop_) {}

  NestedContext* outer() const { return outer_; }
  // The innermost loop that this context is or lies in, or null.
  WhileContext* loop() const { return loop_; }
  // Whether the other context is this one or lies inside it.
  bool Contains(const ControlContext* other) const;
  bool Contains(const Node* node) const { return Contains(node->context()); }
  void CheckUse(Output value, const ControlContext* user) const final;
  // The tensor that stands for `value` in here. New nodes are named under `prefix`.
  virtual Output Admit(Graph& graph, Output value, std::string_view prefix) = 0;

 protected:
  NestedContext(NestedContext* outer, WhileContext* loop) : outer_(outer), loop_(loop) {}

 private:
  NestedContext* outer_;
  WhileContext* loop_;
};

inline NestedContext* AsNested(ControlContext* context) {
  return static_cast<NestedContext*>(context);
}

inline WhileContext* LoopOf(const ControlContext* context) {
  return context == nullptr ? nullptr : static_cast<const NestedContext*>(context)->loop();
}

// One branch of a conditional. Its nodes run only if it is taken, because each depends on a
// Switch of the predicate: through an input or, lacking any, through the pivot.
class CondContext final : public NestedContext {
 public:
  // Adds a branch to the graph. `pivot` is an Identity of the predicate's own Switch, on the output
  // that is live when the predicate equals `branch`. It becomes the branch's first node.
  static CondContext* Add(NestedContext* outer, Output predicate, Node* pivot, bool branch);
  // The branch that the node was added to, or null.
  static const CondContext* Of(const Node* node);

  CondContext(NestedContext* outer, Output predicate, Node* pivot, bool branch)
      : NestedContext(outer), predicate_(predicate), pivot_(pivot), branch_(branch) {}
  // A branch that was imported, one of whose Switch nodes is `fork`.
  CondContext(NestedContext* outer, Node* fork, bool branch)
      : CondContext(outer, fork->inputs()[1], fork, branch) {
    is_imported_ = true;
  }

  // An imported branch is told of its nodes, and takes the first that is no Switch for its pivot.
  void OfferPivot(Node* node);
  // And of each Switch that admits a value.
  void Restore(Node* fork);
  bool is_imported() const { return is_imported_; }

  Output predicate() const { return predicate_; }
  Node* pivot() const { return pivot_; }
  bool branch() const { return branch_; }

  void Capture(Graph& graph, NodeSpec& spec) override;
  Output Admit(Graph& graph, Output value, std::string_view prefix) override;

 private:
  Output predicate_;
  Node* pivot_;
  bool branch_;
  bool is_imported_ = false;
  std::unordered_map<Output, Output, OutputHash> admitted_;
};

// `b`, but for nodes that share a device with `node`, whatever `b` was colocated with.
Builder Beside(const Builder& b, const Node* node);

// The name of an op that passes `data` on, or of its Ref form if `data` is a ref.
std::string FormFor(std::string_view op, Output data);
// Whether the node is that op, in either form.
bool IsFormOf(const Node* node, std::string_view op);

// Adds a Switch, or a RefSwitch for a ref, beside `data`. Returns its outputs for false and true.
std::array<Output, 2> AddSwitch(const Builder& b, Output data, Output predicate,
                                std::string_view name = "Switch");

}  // namespace headrace
