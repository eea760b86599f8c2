// The state of the pass Lower. lower_control_flow.cc has its conditionals and loops.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/frames.h"
#include "compiler/guards.h"

namespace headrace {

class Lowering {
 public:
  Lowering(const Signature& signature, std::span<Node* const> nodes,
           std::span<const Device* const> placement, const Device& host, bool partial);

  Program Run();

 private:
  // What an edge of the graph has become.
  struct Edge {
    ValueId value = kNoValue;  // none on a control edge
    ValueId after = kNoValue;  // what its consumers follow, besides the producer of `value`
    Condition condition;
  };
  struct LoweredNode {
    std::vector<Edge> outputs;
    Edge control;
  };
  // The whole run, or a loop. What is computed in one does not outlast it.
  struct Scope {
    Guards guards;
    const Node* loop_cond = nullptr;
    // Under which the loop runs. Inside it, conditions leave that out.
    Condition condition;
    std::unordered_map<Output, Edge, OutputHash> predicates;
  };
  // An output of a loop variable's Merge that changes between iterations.
  struct Carried {
    const Frame::Variable* variable;
    int output;
  };

  void AddFeed(Output feed);
  void AddFetch(Output fetch);
  void AddTarget(Node* target);
  void KeepTargets();
  // `loop_end` is one more control input for each node, if it is set.
  void AddItems(const std::vector<Frame::Item>& items, const Edge& loop_end);
  void AddNode(int position, const Edge& loop_end);

  bool IsVariable(ValueId value) const;
  bool IsHandle(ValueId value) const;
  Edge DataEdge(Output tensor) const;
  Edge ControlEdge(Node* node) const;
  static Condition AllOf(const std::vector<Edge>& edges);
  Guards& guards() { return scope_->guards; }

  const Instruction& Emit(Instruction instruction, const std::vector<Edge>& edges,
                          const Condition& condition = {});
  // A control edge that stands for all of `edges`, for a node that computes nothing.
  Edge Join(const std::vector<Edge>& edges, const Node& node, const Device* device);
  // The value that a variable has once `edges` are done, or an error if it has none.
  Edge ReadNow(const Edge& variable, const std::vector<Edge>& edges, const Node& node,
               const Device* device);
  void SendToCaller(const Edge& edge, const Node& node, ValueId checked = kNoValue);

  // `edges` are the data inputs, and then the control inputs.
  LoweredNode LowerNode(Node& node, const Device* device, std::vector<Edge>& edges);
  LoweredNode LowerKernel(const Node& node, const Device* device, const std::vector<Edge>& edges);
  static LoweredNode Outputs(const Instruction& instruction, const Condition& condition);

  LoweredNode LowerSwitch(const Node& node, const Device* device, std::vector<Edge>& edges);
  LoweredNode LowerMerge(const Node& node, const Device* device, std::vector<Edge>& edges);
  void AddFrame(const Frame& frame);
  std::vector<Carried> BeginLoop(const Frame& frame, Scope& inside);
  Edge EndLoop(const Frame& frame, const std::vector<Carried>& carried);
  ValueId IndexOfInput(const Node& merge, Output input);
  // Returns what to follow, if there is anything to check.
  ValueId RequireTaken(const Edge& edge, const Node& node, const Device* device);

  const Signature& signature_;
  std::span<Node* const> nodes_;
  std::span<const Device* const> placement_;
  const Device& host_;
  bool partial_;
  std::vector<Frame> frames_;

  Program program_;
  Scope outermost_{Guards(program_)};
  Scope* scope_ = &outermost_;
  std::unordered_map<Output, Edge, OutputHash> fed_;
  std::unordered_map<const Node*, LoweredNode> lowered_;
  std::unordered_map<const Variable*, std::vector<ValueId>> writes_;
  std::vector<ValueId> awaited_;  // by the targets
};

}  // namespace headrace
