// What differentiating a loop adds, apart from the gradients of the nodes in its body.
#pragma once

#include <unordered_map>

#include "graph/backward_loop.h"
#include "graph/gradient_context.h"

namespace headrace {

// The gradient of a loop variable is a variable of the backward loop. That of a tensor which the
// loop reads from outside is the sum over all iterations.
class LoopGradient {
 public:
  // `around` is the gradient of the loop that `forward` lies in, if that has one.
  LoopGradient(const Builder& b, WhileContext* forward, const LoopGradient* around);

  Builder Inside(const Builder& b) const { return backward_->Inside(b); }
  // The gradient of a variable's final value that nothing differentiable consumes.
  Output FinalZeros(const LoopVariable& variable) const;
  // The same for a tensor in the loop. `b` is inside.
  Output Zeros(const Builder& b, Output of) const;

  // Brings in the gradient of a variable's final value.
  Output Enter(const LoopVariable& variable, const GradientValue& final_gradient) const;
  // Returns the gradient of what an iteration makes of the variable.
  Output Open(const LoopVariable& variable, Output entered, bool gate);
  bool IsOpen(const LoopVariable& variable) const { return open_.contains(&variable); }
  // Takes the gradient, if any, of what an iteration starts with. Returns that of the first value.
  Output Close(const LoopVariable& variable, const GradientValue& gradient);

  // Sums the gradient of a constant Enter. `b` is inside.
  GradientValue Accumulate(const Builder& b, const Node* enter, const GradientValue& gradient);

 private:
  GradientValue AccumulateRows(const Builder& b, Output source, const GradientValue& gradient);
  LoopVariable& AddAccumulator(Output initial, const Shape& invariant);
  Output Finish(LoopVariable& accumulator, Output next_value);

  BackwardLoop* backward_;
  Builder outside_;  // for the nodes around the backward loop
  std::unordered_map<const LoopVariable*, LoopVariable*> open_;
};

}  // namespace headrace
