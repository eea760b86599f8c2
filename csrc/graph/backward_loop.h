// The loop that computes another's gradient, by going through its iterations in reverse.
#pragma once

#include <string_view>
#include <unordered_map>

#include "graph/while_loop.h"

namespace headrace {

// Its nodes may read the forward loop's tensors, and get their values in the matching iteration:
// the forward loop pushes each onto a stack of its own, and this loop pops it.
class BackwardLoop final : public WhileContext {
 public:
  // Makes `forward` count its iterations, and adds a loop that runs as often. `around` is the
  // backward loop of the one that `forward` lies in, if that has one.
  static BackwardLoop* Add(const Builder& b, WhileContext* forward, BackwardLoop* around);

  BackwardLoop(const Builder& b, NestedContext* outer, WhileContext* forward, BackwardLoop* around);

  const WhileContext* forward() const override { return forward_; }
  BackwardLoop* around() const { return around_; }

  void Capture(Graph& graph, NodeSpec& spec) override;
  Output Admit(Graph& graph, Output value, std::string_view prefix) override;
  // Saves a tensor for every iteration, even if it is the same in all. Admit then gives the result.
  Output Save(Output value, std::string_view prefix);
  // Saves a tensor that is live just when `cond` is not taken. So is the result.
  Output SaveUnlessTaken(Output value, const CondContext& cond, std::string_view prefix);

 private:
  // The iterations in which a saved tensor is live: all, or those that take one side of a cond.
  struct Liveness {
    const CondContext* cond = nullptr;
    bool branch = false;
  };

  Output CountForward(const Builder& b);
  void CountDown(const Builder& b, Output count);
  Output Recall(Output value, std::string_view prefix);
  Liveness LivenessOf(Output value) const;
  Output PushAndPop(Output value, Liveness liveness, std::string_view prefix);
  Node* PushBarrier(const Builder& b);
  Node* PopBarrier(const Builder& b);

  WhileContext* forward_;
  BackwardLoop* around_;
  NestedContext* stack_context_;  // surrounds both loops
  // The counters keep the stacks in order: a push or a pop comes after its iteration's count, and
  // before the next one's.
  const LoopVariable* forward_counter_ = nullptr;
  const LoopVariable* counter_ = nullptr;
  Node* push_barrier_ = nullptr;
  Node* pop_barrier_ = nullptr;
  std::unordered_map<Output, Output, OutputHash> recalled_;
};

}  // namespace headrace
