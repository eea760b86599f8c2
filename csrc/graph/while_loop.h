// Loops in dataflow form. Each variable goes round a cycle:
//
//   Enter -> Merge -> Switch -> (the body) -> NextIteration -> Merge
//                        \-> Exit
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/control_flow.h"

namespace headrace {

struct LoopOptions {
  int64_t parallel_iterations = 10;
  bool back_prop = true;
  bool swap_memory = false;
};

// The nodes of one variable's cycle, as far as they have been added.
struct LoopVariable {
  Node* enter = nullptr;
  Node* merge = nullptr;
  Node* fork = nullptr;  // the Switch
  Node* next = nullptr;
  Node* exit = nullptr;

  Output in_condition() const { return merge->output(0); }
  Output in_body() const { return fork->output(1); }
};

// What an imported loop consists of.
struct LoopParts {
  std::deque<LoopVariable> variables;
  std::vector<Node*> constants;  // the Enter of each
  Output condition;
  bool pops = false;  // reads a stack, as only a gradient's loop does
};

// The condition and the body of a loop. An Enter belongs to it, and an Exit to the context around
// it. Whatever its nodes read from outside comes in once, through a constant Enter.
//
// A builder that is passed in gives names and devices; the loop chooses the contexts.
class WhileContext : public NestedContext {
 public:
  // Adds a loop to the builder's context.
  static WhileContext* Add(const Builder& b, LoopOptions options);
  // The innermost loop that the node lies in, or null.
  static WhileContext* Of(const Node* node) { return LoopOf(node->context()); }

  WhileContext(const Builder& b, NestedContext* outer, std::string_view name, LoopOptions options);
  // A loop that was imported, which Restore then tells of its nodes.
  WhileContext(NestedContext* outer, std::string frame_name, LoopOptions options);

  void Restore(LoopParts parts);
  // Adds the nodes that were pruned from an imported loop, and that its gradient needs.
  void Complete(const Builder& b);

  const std::string& frame_name() const { return frame_name_; }
  const LoopOptions& options() const { return options_; }
  void set_options(LoopOptions options) { options_ = options; }
  // The LoopCond, and a node of the body. Either is null until it has been added.
  Output condition() const { return condition_; }
  Node* pivot() const { return pivot_; }
  const std::deque<LoopVariable>& variables() const { return variables_; }
  // The variable whose Merge, Switch or Exit the node is, or null.
  const LoopVariable* VariableOf(const Node* node) const;
  // The loop that this one computes the gradient of, or null.
  virtual const WhileContext* forward() const { return nullptr; }
  // Whether there is such a loop. One that was imported cannot tell which it is.
  bool IsGradient() const { return forward() != nullptr || pops_; }

  // A loop is built in three steps, between which its condition and its body are added. The first
  // is repeated for each variable, whose shape must fit `invariant` in every iteration. They return
  // the variables as the condition, the body and the nodes after the loop see them.
  Output DeclareVariable(const Builder& b, Output initial, const Shape& invariant);
  std::vector<Output> BeginBody(const Builder& b, Output condition);
  std::vector<Output> EndBody(const Builder& b, std::span<const Output> next_values);

  // The parts of those steps, with which gradients add variables to a loop that is complete.
  Output Enter(const Builder& b, Output initial, const Shape& invariant, std::string_view name);
  LoopVariable& AddVariable(const Builder& b, Output entered);
  void Continue(const Builder& b, LoopVariable& variable, Output next_value);
  Output Exit(const Builder& b, LoopVariable& variable, std::string_view name = {});
  Builder Inside(const Builder& b) { return b.WithoutControlInputs().InContext(this); }

  void Capture(Graph& graph, NodeSpec& spec) override;
  Output Admit(Graph& graph, Output value, std::string_view prefix) override;
  // Whether `user` lies in this loop or in its gradient, and so can read its tensors.
  bool IsVisibleFrom(const ControlContext* user) const;
  void CheckVisible(const Node* node, const ControlContext* user) const;
  // No edge may cross a loop's border. So this removes the control inputs that lie outside, and
  // makes the whole loop wait for them instead.
  void AwaitOutsiders(std::vector<Node*>& control_inputs);

 protected:
  void SetCondition(const Builder& b, Output condition, std::string_view name = {});
  void set_pivot(Node* pivot) { pivot_ = pivot; }
  // A builder for the nodes that the loop adds by itself.
  Builder Under(Graph& graph, std::string_view prefix);

 private:
  Output AddEnter(const Builder& b, Output value, bool is_constant, std::string_view name);
  void Await(Node* outsider);

  std::string frame_name_;
  std::string device_;
  std::string origin_;
  LoopOptions options_;
  bool is_imported_ = false;
  bool pops_ = false;
  std::deque<LoopVariable> variables_;
  Output condition_;
  // A node that runs just when the part under construction does, the condition or the body. Nodes
  // that no variable leads to wait for it.
  Node* pivot_ = nullptr;
  std::unordered_map<Output, Output, OutputHash> admitted_;
};

// Whether the node is an Enter whose value is the same in every iteration.
bool IsConstantEnter(const Node* node);

}  // namespace headrace
