#include "graph/autodiff.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "graph/idioms.h"
#include "graph/loop_gradient.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Gradients flow along tensors of these types, and of no others.
constexpr DTypeSet kDifferentiableTypes =
    kFloatTypes | kComplexTypes | DTypeSet{DType::kResource, DType::kVariant};

bool IsDifferentiable(Output output) { return kDifferentiableTypes.contains(output.dtype()); }

// By node id: whether the node depends on one of `xs` through differentiable tensors.
std::vector<bool> Downstream(const Builder& b, const std::vector<Output>& xs) {
  // A gradient that is taken inside a loop is that of one iteration.
  const auto ends_iteration = [&b](const Node* node) {
    const WhileContext* loop = WhileContext::Of(node);
    return loop != nullptr && IsFormOf(node, "NextIteration") &&
           loop->IsVisibleFrom(b.scope().context);
  };
  std::vector<bool> reached(b.graph().num_nodes());
  std::vector<Node*> pending;
  const auto reach = [&](Node* node) {
    if (reached[node->id()] || ends_iteration(node)) return;
    reached[node->id()] = true;
    pending.push_back(node);
  };
  for (const Output x : xs) reach(x.node);
  while (!pending.empty()) {
    Node* node = pending.back();
    pending.pop_back();
    for (int i = 0; i < node->num_outputs(); ++i) {
      if (!IsDifferentiable(node->output(i))) continue;
      for (const Use& use : node->consumers(i)) reach(use.node);
    }
  }
  return reached;
}

Output Ones(const Builder& b, Output y, const std::string& name) {
  const DType dtype = BaseType(y.dtype());
  if (!kRealTypes.contains(dtype) && dtype != DType::kBool) {
    throw InvalidArgument("Cannot differentiate ", y.name(), ", of type ", dtype,
                          ", without a gradient to start from");
  }
  return b.Op("Fill", {ShapeOf(b, y), b.Scalar(1, dtype, name)});
}

GradientValue Copied(const Builder& b, Output y, GradientValue given, const std::string& name) {
  if (y.dtype() != DType::kResource && BaseType(given.values.dtype()) != BaseType(y.dtype())) {
    throw InvalidArgument("The gradient given for ", y.name(), " has type ", given.values.dtype(),
                          ", not ", BaseType(y.dtype()));
  }
  for (Output* part : {&given.values, &given.indices, &given.dense_shape}) {
    if (*part) *part = b.Op("Identity", {*part}, {}, name);
  }
  return given;
}

GradientFunction FindGradient(const GradientRequest& request, const Node* node) {
  const AttrValue* replacement = node->attrs().Find("_gradient_op_type");
  const std::string& name = replacement != nullptr ? replacement->AsString() : node->type();
  if (const auto own = request.functions.find(name); own != request.functions.end()) {
    return own->second;
  }
  const OpDef* op = replacement != nullptr ? OpRegistry::Global().Find(name) : &node->op();
  if (op != nullptr && op->stops_gradients()) return nullptr;
  if (op == nullptr || op->gradient_function() == nullptr) {
    throw NotFound("No gradient defined for operation '", node->name(), "' (op type: ", name, ")");
  }
  return op->gradient_function();
}

// The loop that has the node as the Merge, the Switch or the Exit of a variable, or null.
WhileContext* CycleOf(const Node* node) {
  const bool is_exit = IsFormOf(node, "Exit");
  if (!is_exit && !IsFormOf(node, "Merge") && !IsFormOf(node, "Switch")) return nullptr;
  WhileContext* loop = WhileContext::Of(is_exit ? node->inputs()[0].node : node);
  return loop != nullptr && loop->VariableOf(node) != nullptr ? loop : nullptr;
}

// Visits the nodes between the xs and the ys, each after all its consumers among them. A loop's
// cycles are cut at the back edges: its body is visited once, after all its Exits.
class Backpropagation {
 public:
  Backpropagation(const Builder& builder, const GradientRequest& request)
      : builder_(builder), request_(request) {}

  std::vector<GradientValue> Run() {
    FindPath();
    MarkStops();
    for (size_t i = 0; i < request_.ys.size(); ++i) Start(i);
    while (!ready_.empty()) {
      Visit(ready_.front());
      ready_.pop_front();
    }
    std::vector<GradientValue> gradients;
    for (const Output x : request_.xs) {
      const std::vector<GradientValue>& sum = terms_[x];
      gradients.push_back(sum.empty() ? GradientValue{} : sum[0]);
    }
    return gradients;
  }

 private:
  struct Step {
    int unvisited_uses = 0;
    bool scheduled = false;
    bool stops = false;
  };

  struct LoopStep {
    LoopGradient gradient;
    int unvisited_exits = 0;
  };

  void FindPath() {
    const std::vector<bool> downstream = Downstream(builder_, request_.xs);
    std::vector<Node*> pending;
    const auto join = [&](Node* node) -> Step* {
      if (!downstream[node->id()]) return nullptr;
      const auto [step, is_new] = path_.try_emplace(node);
      if (is_new) pending.push_back(node);
      return &step->second;
    };
    for (const Output y : request_.ys) join(y.node);
    while (!pending.empty()) {
      const Node* node = pending.back();
      pending.pop_back();
      if (IsFormOf(node, "Exit")) JoinLoop(CycleOf(node));
      for (const Output input : node->inputs()) {
        if (Step* step = join(input.node)) ++step->unvisited_uses;
      }
    }
  }

  void JoinLoop(WhileContext* loop) {
    if (loop == nullptr) return;
    if (!loops_.contains(loop)) {
      loop->Complete(builder_);
      loops_.emplace(loop, LoopStep{{builder_, loop, GradientOf(LoopOf(loop->outer()))}});
    }
    ++loops_.at(loop).unvisited_exits;
  }

  // Null unless the path leads through the loop.
  LoopGradient* GradientOf(const WhileContext* loop) {
    const auto found = loops_.find(loop);
    return found == loops_.end() ? nullptr : &found->second.gradient;
  }

  // The walk goes on past an x only to reach another x.
  void MarkStops() {
    const auto on_path = [this](Output input) { return path_.contains(input.node); };
    for (const Output x : request_.xs) {
      if (on_path(x)) path_[x.node].stops = std::ranges::none_of(x.node->inputs(), on_path);
    }
    for (const Node* node : request_.stops) {
      if (path_.contains(node)) path_[node].stops = true;
    }
  }

  Builder BuilderFor(const Node* node) {
    const LoopGradient* loop = GradientOf(WhileContext::Of(node));
    NodeScope scope = (loop != nullptr ? loop->Inside(builder_) : builder_).scope();
    // What goes wrong in a gradient is mostly the doing of the line that made the node.
    constexpr std::string_view kThen = ", differentiated at ";
    const std::string& origin = node->info()->origin;
    const std::string_view made = std::string_view(origin).substr(0, origin.find(kThen));
    if (!made.empty() && !scope.origin.empty() && made != scope.origin)
      scope.origin = StrCat(made, kThen, scope.origin);
    const Builder b(builder_.graph(), std::move(scope));
    return request_.colocate ? b.ColocatedWith(node) : b;
  }

  void Start(size_t i) {
    const Output y = request_.ys[i];
    const Builder b = BuilderFor(y.node);
    const std::string name = StrCat("grad_ys_", i);
    const bool given = !request_.grad_ys.empty() && request_.grad_ys[i];
    terms_[y].push_back(given ? Copied(b, y, request_.grad_ys[i], name)
                              : GradientValue{Ones(b, y, name), {}, {}});
    if (path_.contains(y.node)) ScheduleIfReady(y.node);
  }

  void ScheduleIfReady(Node* node) {
    Step& step = path_[node];
    if (step.unvisited_uses > 0 || step.scheduled) return;
    step.scheduled = true;
    ready_.push_back(node);
  }

  // Notes that one of the node's uses has been visited.
  void Release(Node* node) {
    if (!path_.contains(node)) return;
    --path_[node].unvisited_uses;
    ScheduleIfReady(node);
  }

  void Visit(Node* node) {
    const Builder b = BuilderFor(node);
    std::vector<GradientValue> gradients = SumOutputGradients(b, node);
    const bool flows =
        !path_[node].stops && std::ranges::any_of(gradients, &GradientValue::operator bool);
    const WhileContext* loop = CycleOf(node);
    if (loops_.contains(loop)) {
      VisitCycle(*loop, node, gradients);
      return;
    }
    if (flows && loop != nullptr) {
      throw InvalidArgument("Cannot differentiate inside the loop '", loop->frame_name(),
                            "' through its earlier iterations, which '", node->name(),
                            "' leads to. Use the body's own arguments, or call tf.gradients "
                            "outside the loop");
    }
    if (flows) Propagate(b, node, std::move(gradients));
    for (const Output input : node->inputs()) Release(input.node);
  }

  void VisitCycle(const WhileContext& loop, Node* node, std::span<const GradientValue> gradients) {
    LoopStep& step = loops_.at(&loop);
    const LoopVariable& variable = *loop.VariableOf(node);
    if (node == variable.exit) {
      if (--step.unvisited_exits == 0) Reverse(loop, step.gradient);
      return;
    }
    if (node == variable.fork) {
      if (gradients[1]) terms_[variable.in_condition()].push_back(gradients[1]);
      Release(node->inputs()[1].node);
    } else if (step.gradient.IsOpen(variable)) {
      const Output initial = step.gradient.Close(variable, gradients[0]);
      terms_[variable.enter->output(0)].push_back({initial, {}, {}});
    }
    Release(node->inputs()[0].node);
  }

  // Starts the backward loop, now that the gradients of all final values are known.
  void Reverse(const WhileContext& loop, LoopGradient& gradient) {
    const auto has_gradient = [this](const LoopVariable& variable) {
      return !terms_[variable.exit->output(0)].empty();
    };
    if (std::ranges::count(loop.variables(), nullptr, &LoopVariable::exit) > 0) {
      throw InvalidArgument("The loop '", loop.frame_name(), "' was never completed");
    }
    const bool flows = std::ranges::any_of(loop.variables(), has_gradient);
    for (const LoopVariable& variable : loop.variables()) {
      const Output last = variable.exit->output(0);
      if (flows && IsDifferentiable(last)) StartVariable(loop, gradient, variable);
      if (path_.contains(variable.exit)) Release(variable.fork);
      if (path_.contains(variable.merge)) Release(variable.next);
    }
  }

  void StartVariable(const WhileContext& loop, LoopGradient& gradient,
                     const LoopVariable& variable) {
    const bool is_on_path = path_.contains(variable.fork);
    const bool stops = path_.contains(variable.exit) && path_[variable.exit].stops;
    if (stops && !is_on_path) return;
    const std::vector<GradientValue>& sum = terms_[variable.exit->output(0)];
    const GradientValue last =
        sum.empty() || stops ? GradientValue{gradient.FinalZeros(variable), {}, {}} : sum[0];
    if (!loop.options().back_prop) return;
    if (loop.IsGradient()) {
      throw FailedPrecondition("Cannot take a second derivative through the while loop '",
                               (loop.forward() != nullptr ? *loop.forward() : loop).frame_name(),
                               "'");
    }
    const Output entered = gradient.Enter(variable, last);
    if (!is_on_path) return;
    const Output next = gradient.Open(variable, entered, request_.gate);
    terms_[variable.next->output(0)].push_back({next, {}, {}});
  }

  std::vector<GradientValue> SumOutputGradients(const Builder& b, Node* node) {
    std::vector<GradientValue> sums(node->num_outputs());
    for (int i = 0; i < node->num_outputs(); ++i) {
      const auto found = terms_.find(node->output(i));
      if (found == terms_.end() || found->second.empty()) continue;
      sums[i] = SumGradients(b, found->first, found->second, request_.aggregation);
      found->second = {sums[i]};
    }
    return sums;
  }

  void Propagate(const Builder& b, Node* node, std::vector<GradientValue> output_gradients) {
    const GradientFunction function = FindGradient(request_, node);
    if (!function) return;
    LoopGradient* loop = GradientOf(WhileContext::Of(node));
    if (loop != nullptr && IsConstantEnter(node)) {
      Deliver(node, node->inputs()[0], loop->Accumulate(b, node, output_gradients[0]));
      return;
    }
    for (int i = 0; i < node->num_outputs(); ++i) {
      const Output output = node->output(i);
      if (output_gradients[i] || !IsDifferentiable(output)) continue;
      output_gradients[i].values =
          loop != nullptr ? loop->Zeros(b, output) : ZeroGradient(b, output);
    }
    GradientContext context(b.Scoped(node->name() + "_grad"), node, std::move(output_gradients));
    function(context);
    std::vector<GradientValue> gradients = context.input_gradients();
    if (request_.gate) GateGradients(context, gradients);
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i]) Deliver(node, node->inputs()[i], gradients[i]);
    }
  }

  void Deliver(const Node* consumer, Output input, const GradientValue& gradient) {
    if (!gradient.is_sparse() && input.dtype() != DType::kResource) {
      if (!gradient.values.shape().IsCompatibleWith(input.shape())) {
        throw InvalidArgument("The gradient of '", consumer->name(), "' for its input ",
                              input.name(), " has shape ", gradient.values.shape(), ", not ",
                              input.shape());
      }
      builder_.graph().RefineShape(gradient.values, input.shape());
    }
    terms_[input].push_back(gradient);
  }

  const Builder& builder_;
  const GradientRequest& request_;
  std::unordered_map<const Node*, Step> path_;
  std::unordered_map<const WhileContext*, LoopStep> loops_;
  std::deque<Node*> ready_;
  // What has reached each tensor so far; once its node has been visited, the sum.
  std::unordered_map<Output, std::vector<GradientValue>, OutputHash> terms_;
};

}  // namespace

std::vector<GradientValue> AddGradients(const Builder& b, const GradientRequest& request) {
  if (!request.grad_ys.empty() && request.grad_ys.size() != request.ys.size()) {
    throw InvalidArgument("Got ", request.grad_ys.size(), " grad_ys for ", request.ys.size(),
                          " ys");
  }
  for (const std::vector<Output>* tensors : {&request.ys, &request.xs}) {
    for (const Output tensor : *tensors) {
      if (&tensor.node->graph() != &b.graph()) {
        throw InvalidArgument("Tensor ", tensor.name(), " belongs to another graph");
      }
    }
  }
  for (const Output y : request.ys) {
    if (const ControlContext* owner = y.node->context()) owner->CheckUse(y, b.scope().context);
  }
  return Backpropagation(b, request).Run();
}

}  // namespace headrace
