#include "graph/autodiff.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "graph/idioms.h"

namespace headrace {
namespace {

// Gradients flow along tensors of these types, and of no others.
constexpr DTypeSet kDifferentiableTypes =
    kFloatTypes | kComplexTypes | DTypeSet{DType::kResource, DType::kVariant};

bool IsDifferentiable(Output output) { return kDifferentiableTypes.contains(output.dtype()); }

// By node id: whether the node depends on one of `xs` through differentiable tensors.
std::vector<bool> Downstream(const Graph& graph, const std::vector<Output>& xs) {
  std::vector<bool> reached(graph.num_nodes());
  std::vector<Node*> pending;
  const auto reach = [&](Node* node) {
    if (reached[node->id()]) return;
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

// Visits the nodes between the xs and the ys, each after all its consumers among them.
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

  void FindPath() {
    const std::vector<bool> downstream = Downstream(builder_.graph(), request_.xs);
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
      for (const Output input : node->inputs()) {
        if (Step* step = join(input.node)) ++step->unvisited_uses;
      }
    }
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

  Builder BuilderFor(const Node* node) const {
    return request_.colocate ? builder_.ColocatedWith(node) : builder_;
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

  void Visit(Node* node) {
    const Builder b = BuilderFor(node);
    std::vector<GradientValue> gradients = SumOutputGradients(b, node);
    const bool has_gradient = std::ranges::any_of(gradients, &GradientValue::operator bool);
    if (has_gradient && !path_[node].stops && !node->op().stops_gradients()) {
      Propagate(b, node, std::move(gradients));
    }
    for (const Output input : node->inputs()) {
      if (!path_.contains(input.node)) continue;
      --path_[input.node].unvisited_uses;
      ScheduleIfReady(input.node);
    }
  }

  std::vector<GradientValue> SumOutputGradients(const Builder& b, Node* node) {
    std::vector<GradientValue> sums(node->num_outputs());
    for (int i = 0; i < node->num_outputs(); ++i) {
      const auto found = terms_.find(node->output(i));
      if (found == terms_.end()) continue;
      sums[i] = SumGradients(b, found->first, found->second, request_.aggregation);
      found->second = {sums[i]};
    }
    return sums;
  }

  void Propagate(const Builder& b, Node* node, std::vector<GradientValue> output_gradients) {
    const GradientFn function = node->op().gradient_function();
    if (function == nullptr) {
      throw NotFound("No gradient defined for operation '", node->name(),
                     "' (op type: ", node->type(), ")");
    }
    for (int i = 0; i < node->num_outputs(); ++i) {
      if (!output_gradients[i] && IsDifferentiable(node->output(i))) {
        output_gradients[i].values = ZeroGradient(b, node->output(i));
      }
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
  return Backpropagation(b, request).Run();
}

}  // namespace headrace
