#include "graph/backward_loop.h"

#include <memory>
#include <utility>

namespace headrace {
namespace {

// The constant Enter whose value `value` has, or null.
const Node* ConstantEnterBehind(Output value) {
  const Node* node = value.node;
  while (IsFormOf(node, "Identity") || IsFormOf(node, "Switch")) node = node->inputs()[0].node;
  return IsConstantEnter(node) ? node : nullptr;
}

// The Add that makes a counter's next value.
Node* StepOf(const LoopVariable& counter) { return counter.next->inputs()[0].node; }

// Where the gradient of an outermost loop goes: it runs only if both the loop and the gradient do.
NestedContext* OuterContext(NestedContext* caller, const WhileContext& forward) {
  NestedContext* beside = forward.outer();
  if (LoopOf(caller) != LoopOf(beside)) {
    throw InvalidArgument("Cannot differentiate through the loop '", forward.frame_name(),
                          "' from inside another loop");
  }
  return beside == nullptr || beside->Contains(caller) ? caller : beside;
}

}  // namespace

BackwardLoop* BackwardLoop::Add(const Builder& b, WhileContext* forward, BackwardLoop* around) {
  NestedContext* outer =
      around != nullptr ? around : OuterContext(AsNested(b.scope().context), *forward);
  auto owned = std::make_unique<BackwardLoop>(b, outer, forward, around);
  BackwardLoop* loop = owned.get();
  b.graph().AddContext(std::move(owned));
  loop->CountDown(b, loop->CountForward(b.WithoutControlInputs()));
  return loop;
}

BackwardLoop::BackwardLoop(const Builder& b, NestedContext* outer, WhileContext* forward,
                           BackwardLoop* around)
    : WhileContext(b, outer, forward->frame_name(), forward->options()),
      forward_(forward),
      around_(around),
      stack_context_(around != nullptr ? around->stack_context_ : AsNested(b.scope().context)) {
  while (stack_context_ != nullptr && !stack_context_->Contains(forward)) {
    stack_context_ = stack_context_->outer();
  }
}

Output BackwardLoop::CountForward(const Builder& b) {
  Builder outside = b.InContext(forward_->outer());
  if (around_ != nullptr) outside = outside.After({StepOf(*around_->forward_counter_)});
  const Output zero = outside.Int(0, DType::kInt32, "f_count");
  LoopVariable& counter = forward_->AddVariable(b, forward_->Enter(b, zero, {}, "f_count"));
  const Builder inside = forward_->Inside(b);
  forward_->Continue(b, counter, inside.Op("Add", {counter.in_body(), inside.Int(1)}));
  forward_counter_ = &counter;
  return forward_->Exit(b, counter, "f_count");
}

void BackwardLoop::CountDown(const Builder& b, Output count) {
  if (outer() != nullptr) count = outer()->Admit(b.graph(), count, b.scope().prefix);
  const Output one = b.InContext(outer()).Int(1, DType::kInt32, "b_count");
  LoopVariable& counter = AddVariable(b, Enter(b, count, {}, "b_count"));
  set_pivot(counter.merge);
  SetCondition(b, Inside(b).Op("GreaterEqual", {counter.in_condition(), one}), "b_count");
  const Output remaining = Inside(b).Op("Sub", {counter.in_body(), one});
  set_pivot(remaining.node);
  Continue(b, counter, remaining);
  counter_ = &counter;
  const Output done = Exit(b, counter, "b_count");
  if (around_ != nullptr) b.graph().AddControlInput(around_->PopBarrier(b), done.node);
}

void BackwardLoop::Capture(Graph& graph, NodeSpec& spec) {
  // A shape is cheaper to save than its tensor, so it is taken in the forward loop.
  const bool measures = spec.op == "Shape" || spec.op == "Size" || spec.op == "Rank";
  const Node* source = measures && spec.inputs.size() == 1 ? spec.inputs[0].node : nullptr;
  if (source == nullptr || Of(source) != forward_ || IsFormOf(source, "Exit")) {
    WhileContext::Capture(graph, spec);
    return;
  }
  spec.context = source->context();
  spec.control_inputs.clear();
  spec.context->Capture(graph, spec);
}

Output BackwardLoop::Admit(Graph& graph, Output value, std::string_view prefix) {
  if (Of(value.node) != forward_) return WhileContext::Admit(graph, value, prefix);
  if (!recalled_.contains(value)) recalled_.emplace(value, Recall(value, prefix));
  return recalled_.at(value);
}

// A tensor is saved by the outermost loop in which it changes, and not at all if it never does.
Output BackwardLoop::Recall(Output value, std::string_view prefix) {
  Graph& graph = value.node->graph();
  BackwardLoop* saver = this;
  while (const Node* enter = ConstantEnterBehind(value)) {
    value = enter->inputs()[0];
    saver = saver->around_;
    if (saver == nullptr) return WhileContext::Admit(graph, value, prefix);
  }
  if (value.node->op().has(Trait::kConstant)) {
    return Under(graph, prefix).Const(value.node->attr("value").AsTensor());
  }
  return WhileContext::Admit(graph, saver->PushAndPop(value, LivenessOf(value), prefix), prefix);
}

Output BackwardLoop::Save(Output value, std::string_view prefix) {
  if (Of(value.node) != forward_) return value;
  if (!recalled_.contains(value)) {
    recalled_.emplace(value, PushAndPop(value, LivenessOf(value), prefix));
  }
  return recalled_.at(value);
}

Output BackwardLoop::SaveUnlessTaken(Output value, const CondContext& cond,
                                     std::string_view prefix) {
  return PushAndPop(value, {&cond, !cond.branch()}, prefix);
}

BackwardLoop::Liveness BackwardLoop::LivenessOf(Output value) const {
  const NestedContext* context = AsNested(value.node->context());
  for (; context != stack_context_; context = context->outer()) {
    if (const auto* cond = dynamic_cast<const CondContext*>(context)) return {cond, cond->branch()};
  }
  return {};
}

Output BackwardLoop::PushAndPop(Output value, Liveness liveness, std::string_view prefix) {
  Graph& graph = value.node->graph();
  const Builder b = Under(graph, prefix);
  const Attrs type = {{"elem_type", BaseType(value.dtype())}};
  const Builder outside = Beside(b, value.node).InContext(stack_context_);
  Output stack = outside.Op("StackV2", {outside.Int(-1)}, type, "f_acc");

  Node* push = b.InContext(value.node->context())
                   .After({StepOf(*forward_counter_)})
                   .AddNode("StackPushV2", {stack, value},
                            {{"swap_memory", forward_->options().swap_memory}});
  const bool may_be_skipped = liveness.cond != nullptr && liveness.cond->loop() == forward_;
  graph.AddControlInput(may_be_skipped ? PushBarrier(b) : forward_counter_->next, push);

  if (liveness.cond != nullptr) {
    stack = AddSwitch(b, stack, liveness.cond->predicate())[liveness.branch ? 1 : 0];
  }
  const Output popped = b.Op("StackPopV2", {stack}, type);
  graph.RefineShape(popped, value.shape());
  if (options().parallel_iterations > 1) graph.AddControlInput(PopBarrier(b), popped.node);
  return popped;
}

Node* BackwardLoop::PushBarrier(const Builder& b) {
  if (push_barrier_ == nullptr) {
    push_barrier_ = Inside(b).OnBorderOf(forward_).AddNode("ControlTrigger", {}, {}, "f_sync");
    b.graph().AddControlInput(forward_counter_->next, push_barrier_);
  }
  return push_barrier_;
}

Node* BackwardLoop::PopBarrier(const Builder& b) {
  if (pop_barrier_ == nullptr) {
    pop_barrier_ = Inside(b).OnBorderOf(this).AddNode("ControlTrigger", {}, {}, "b_sync");
    b.graph().AddControlInput(counter_->next, pop_barrier_);
  }
  return pop_barrier_;
}

}  // namespace headrace
