#include "graph/inline_functions.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/function_body.h"

// NOLINTBEGIN(misc-no-recursion): kMaxFunctionDepth bounds it.
namespace headrace {
namespace {

using Edges = Inliner::Edges;

constexpr int64_t kMostInlinedNodes = 1 << 20;

Error TooLarge() { return InvalidArgument("The graph's functions are too large to inline"); }

std::string After(const std::string& edge) { return "^" + EdgeName::Parse(edge).node; }

Edges Join(Edges first, const Edges& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

bool Is(std::string_view op, std::string_view kind) {
  return op == kind || op == StrCat("Stateless", kind) || op == StrCat("Stateful", kind);
}

}  // namespace

bool IsFunctionalOp(std::string_view op) {
  return Is(op, "If") || Is(op, "While") || Is(op, "Case") || Is(op, "PartitionedCall");
}

// The replacement of one node.
class Inliner::Lowering {
 public:
  // The tensors that stand for the node's outputs, and a control input for its completion.
  struct Outcome {
    Edges outputs;
    std::string done;
  };

  Lowering(Inliner& inliner, const NodeDef& node) : inliner_(inliner), node_(node) {
    for (const std::string& input : node.inputs) {
      (IsControlInput(input) ? awaited_ : operands_).push_back(input);
    }
    // Every operand passes through a node of its own, since waiting for a Switch is not the same
    // as waiting for one of its outputs.
    for (std::string& operand : operands_) operand = Op("Identity", Join({operand}, awaited_));
  }

  Outcome Call(const NamedFunction& function) {
    Edges inputs = awaited_;
    for (const std::string& operand : operands_) inputs.push_back(After(operand));
    return Invoke(function, node_.name, operands_, inputs.empty() ? "" : After(Op("NoOp", inputs)));
  }

  Outcome If() {
    std::string predicate = TakeSelector();
    if (node_.attrs.at("Tcond").AsType() != DType::kBool) {
      predicate = Op("Cast", {predicate}, {{"DstT", DType::kBool}});
    }
    return Fork(predicate, operands_,
                [&](bool taken, const Edges& inputs, const std::string& pivot) {
                  const char* branch = taken ? "then_branch" : "else_branch";
                  return Invoke(node_.attrs.at(branch).AsFunction(), Under(branch), inputs, pivot);
                });
  }

  Outcome Case() {
    const std::string index = TakeSelector();
    const int count = static_cast<int>(node_.attrs.at("branches").list_size());
    if (count == 0) throw InvalidArgument("A Case needs at least one branch");
    // An index that is out of range takes the last branch.
    const std::string anchor = After(index);
    const std::string is_negative = Op("Less", {index, Int(0, anchor)});
    operands_.push_back(Op("Select", {is_negative, Int(count, anchor), index}));
    return Choose(0, count, operands_, anchor);
  }

  Outcome While() {
    const NamedFunction& body = node_.attrs.at("body").AsFunction();
    if (operands_.empty()) throw InvalidArgument("A loop needs at least one variable");
    std::vector<size_t> variables = ChangedBy(body);
    const Edges entered = Enter(variables);

    Edges in_condition = entered;
    Edges next_names;
    for (const size_t i : variables) {
      next_names.push_back(inliner_.Claim(Under("NextIteration")));
      in_condition[i] = Op("Merge", {entered[i], next_names.back()});
    }
    const Outcome test = Invoke(node_.attrs.at("cond").AsFunction(), Under("cond"), in_condition,
                                After(in_condition[0]));
    if (test.outputs.size() != 1) throw InvalidArgument("A loop's condition must have one result");
    const std::string condition =
        Op("LoopCond", {Op("Cast", {test.outputs[0]}, {{"DstT", DType::kBool}})});

    Edges in_body = entered;
    Edges last = operands_;
    for (const size_t i : variables) {
      const std::string fork = Op("Switch", {in_condition[i], condition});
      in_body[i] = Op("Identity", {fork + ":1"});
      last[i] = Op("Exit", {fork});
    }
    const Outcome step = Invoke(body, Under("body"), in_body, After(in_body[0]));
    for (size_t k = 0; k < variables.size(); ++k) {
      inliner_.nodes_.push_back(
          {next_names[k], "NextIteration", {step.outputs[variables[k]]}, {}, node_.device});
    }
    Edges exits;
    for (const size_t i : variables) exits.push_back(After(last[i]));
    return {last, After(Op("NoOp", exits))};
  }

 private:
  using Branch = FunctionRef<Outcome(bool taken, const Edges& inputs, const std::string& pivot)>;

  std::string Under(std::string_view name) const { return StrCat(node_.name, '/', name); }

  std::string Op(const std::string& op, Edges inputs, Attrs attrs = {}) {
    return inliner_.Emit({Under(op), op, std::move(inputs), std::move(attrs), node_.device});
  }

  std::string Int(int value, const std::string& anchor) {
    return Op("Const", {anchor},
              {{"dtype", DType::kInt32}, {"value", Tensor::Filled(DType::kInt32, {}, value)}});
  }

  std::string TakeSelector() {
    if (operands_.empty()) throw InvalidArgument("The input that chooses a branch is missing");
    std::string selector = std::move(operands_.front());
    operands_.erase(operands_.begin());
    return selector;
  }

  Outcome Invoke(const NamedFunction& function, const std::string& scope, Edges arguments,
                 const std::string& anchor) {
    Body body = inliner_.AddBody(function, scope, std::move(arguments), anchor);
    if (!anchor.empty()) body.effects.push_back(anchor);
    const std::string done = After(Op("NoOp", body.effects));
    for (std::string& result : body.results) result = Op("Identity", {result, done});
    return {std::move(body.results), done};
  }

  Outcome Fork(const std::string& predicate, const Edges& inputs, Branch add_branch) {
    const std::string fork = Op("Switch", {predicate, predicate});
    std::array<Outcome, 2> sides;
    for (const int side : {1, 0}) {
      const auto admit = [&](const std::string& name) { return StrCat(name, ':', side); };
      const std::string pivot = Op("Identity", {admit(fork)});
      Edges admitted;
      for (const std::string& input : inputs) {
        admitted.push_back(admit(Op("Switch", {input, predicate})));
      }
      sides[side] = add_branch(side == 1, admitted, After(pivot));
      sides[side].done = Op("Identity", {pivot, sides[side].done});
    }
    if (sides[0].outputs.size() != sides[1].outputs.size()) {
      throw InvalidArgument("The branches have different numbers of results");
    }
    Outcome outcome{.done = After(Op("Merge", {sides[0].done, sides[1].done}))};
    for (size_t i = 0; i < sides[0].outputs.size(); ++i) {
      outcome.outputs.push_back(Op("Merge", {sides[0].outputs[i], sides[1].outputs[i]}));
    }
    return outcome;
  }

  // One of the branches [first, end), by halves. The last input is the index.
  Outcome Choose(int first, int end, const Edges& inputs, const std::string& anchor) {
    if (end - first == 1) {
      return Invoke(node_.attrs.at("branches").AsFunctions()[first], Under(StrCat("branch", first)),
                    {inputs.begin(), inputs.end() - 1}, anchor);
    }
    const int middle = (first + end) / 2;
    return Fork(Op("Less", {inputs.back(), Int(middle, anchor)}), inputs,
                [&](bool is_less, const Edges& admitted, const std::string& pivot) {
                  return Choose(is_less ? first : middle, is_less ? middle : end, admitted, pivot);
                });
  }

  // A loop's body hands back whatever it only reads, which need not go round. The first variable
  // always does, to drive the loop.
  std::vector<size_t> ChangedBy(const NamedFunction& body) const {
    const auto unnamed = [](const std::string& /*name*/) { return std::string(); };
    const Edges sources = FunctionBody(body, operands_, unnamed).ResultSources();
    if (sources.size() != operands_.size()) {
      throw InvalidArgument("A loop's body must return as many tensors as it takes");
    }
    std::vector<size_t> changed;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (i == 0 || sources[i] != operands_[i]) changed.push_back(i);
    }
    return changed;
  }

  Edges Enter(const std::vector<size_t>& variables) {
    Attrs attrs = {{"frame_name", inliner_.Claim(Under("while_context"))}};
    if (const AttrValue* count = node_.attrs.Find("parallel_iterations")) {
      attrs.Set("parallel_iterations", *count);
    }
    const AttrValue* shapes = node_.attrs.Find("output_shapes");
    Edges entered;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const bool changes = std::ranges::binary_search(variables, i);
      Attrs own = attrs;
      own.Set("is_constant", !changes);
      if (changes && shapes != nullptr && i < shapes->list_size()) {
        own.Set("_output_shapes", std::vector{shapes->AsShapes()[i]});
      }
      entered.push_back(Op("Enter", {operands_[i]}, std::move(own)));
    }
    return entered;
  }

  Inliner& inliner_;
  const NodeDef& node_;
  Edges operands_;
  Edges awaited_;
};

// An inlined node takes several times its own size, once it is part of a graph.
Inliner::Inliner(const DecodeBudget& budget) : bytes_left_(budget.bytes_left / 16) {}

void Inliner::AddGraph(std::vector<NodeDef> nodes, const FunctionLibrary& library) {
  for (const NodeDef& node : nodes) Reserve(node.name);
  for (NodeDef& node : nodes) Add(std::move(node), library);
}

Inliner::Body Inliner::AddBody(const NamedFunction& function, const std::string& scope,
                               Edges arguments, const std::string& anchor) {
  if (++depth_ > kMaxFunctionDepth) {
    throw InvalidArgument("Functions nest more than ", kMaxFunctionDepth, " deep");
  }
  if (InlinedSize(DefinitionOf(function)) > kMostInlinedNodes) throw TooLarge();
  for (std::string& argument : arguments) {
    if (!anchor.empty()) argument = Emit({StrCat(scope, "/input"), "Identity", {argument, anchor}});
  }
  const FunctionBody body(function, arguments, [&](const std::string& name) {
    const NodeDef claimed{Claim(StrCat(scope, '/', name))};
    Charge(claimed);
    return claimed.name;
  });
  for (NodeDef& node : body.Nodes()) {
    if (node.inputs.empty() && !anchor.empty()) node.inputs.push_back(anchor);
    if (node.attrs.Find("frame_name") != nullptr) {
      node.attrs.Set("frame_name", StrCat(scope, '/', node.attrs.at("frame_name").AsString()));
    }
    Charge(node);
    Add(std::move(node), body.definition().callees);
  }
  --depth_;
  return {body.Results(), body.Effects()};
}

int64_t Inliner::InlinedSize(const FunctionDef& function) {
  if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
  int64_t size = 0;
  const auto add = [&](const std::string& name) {
    if (const auto callee = function.callees.Find(name)) size += InlinedSize(*callee);
  };
  for (const NodeDef& node : function.nodes) {
    add(node.op);
    ForEachFunction(node.attrs, [&](const NamedFunction& named) { add(named.name); });
    size = std::min(size, kMostInlinedNodes) + 1;
  }
  return sizes_[&function] = size;
}

void Inliner::Add(NodeDef node, const FunctionLibrary& library) {
  library.Link(node.attrs);
  const auto callee = library.Find(node.op);
  if (!callee && !IsFunctionalOp(node.op)) {
    nodes_.push_back(std::move(node));
    return;
  }
  Lowering::Outcome outcome;
  try {
    Lowering lowering(*this, node);
    outcome = callee                 ? lowering.Call({node.op, node.attrs, callee})
              : Is(node.op, "If")    ? lowering.If()
              : Is(node.op, "Case")  ? lowering.Case()
              : Is(node.op, "While") ? lowering.While()
                                     : lowering.Call(node.attrs.at("f").AsFunction());
  } catch (const Error& error) {
    throw Blame(error, node);
  }
  NodeDef stand_in{node.name, "NoOp", {outcome.done}, {}, node.device};
  if (depth_ > 0) {
    for (size_t i = 0; i < outcome.outputs.size(); ++i) {
      replaced_.emplace(StrCat(node.name, ':', i), outcome.outputs[i]);
    }
  } else if (!outcome.outputs.empty()) {
    stand_in.op = "IdentityN";
    stand_in.inputs = Join(outcome.outputs, stand_in.inputs);
    if (const AttrValue* shapes = node.attrs.Find("_output_shapes")) {
      stand_in.attrs.Set("_output_shapes", *shapes);
    }
  }
  nodes_.push_back(std::move(stand_in));
}

std::string Inliner::Emit(NodeDef node) {
  node.name = Claim(node.name);
  Charge(node);
  return nodes_.emplace_back(std::move(node)).name;
}

std::string Inliner::Claim(const std::string& name) {
  std::string free = name;
  while (!taken_.insert(free).second) free = StrCat(name, '_', ++suffixes_[name]);
  return free;
}

void Inliner::Charge(const NodeDef& node) {
  uint64_t bytes = sizeof node + node.name.size() + node.device.size() +
                   node.attrs.size() * sizeof(Attrs::Entry);
  for (const std::string& input : node.inputs) bytes += sizeof(std::string) + input.size();
  if (bytes > bytes_left_) throw TooLarge();
  bytes_left_ -= bytes;
}

std::vector<NodeDef> Inliner::Finish(Edges* edges) {
  const auto update = [this](Edges& inputs) {
    for (std::string& input : inputs) {
      if (const auto found = replaced_.find(input); found != replaced_.end()) input = found->second;
    }
  };
  for (NodeDef& node : nodes_) update(node.inputs);
  if (edges != nullptr) update(*edges);
  return std::move(nodes_);
}

}  // namespace headrace
// NOLINTEND(misc-no-recursion)
