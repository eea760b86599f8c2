#include "graph/recover_contexts.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

namespace headrace {
namespace {

// Finding a context takes time in proportion to its depth.
constexpr int kDeepest = 4096;

// Predicates that differ by Identity nodes choose the same branch.
Output SourceOf(Output predicate) {
  constexpr int kLongestChain = 16;
  for (int i = 0; i < kLongestChain && predicate.node->type() == "Identity"; ++i) {
    const Output source = predicate.node->inputs()[0];
    if (IsRef(source.dtype()) || !predicate.node->control_inputs().empty()) break;
    predicate = source;
  }
  return predicate;
}

bool ForksLoop(const Node* node) {
  return IsFormOf(node, "Switch") && node->inputs()[1].node->type() == "LoopCond";
}

// The first node that reads `value` and is a form of `op`, or null.
Node* ReaderOf(Output value, std::string_view op) {
  for (const Use& use : value.node->consumers(value.index)) {
    if (use.index == 0 && IsFormOf(use.node, op)) return use.node;
  }
  return nullptr;
}

class Recovery {
 public:
  Recovery(Graph& graph, int first, NestedContext* base)
      : graph_(graph), first_(first), base_(base) {}

  void Run() {
    for (int id = first_; id < graph_.num_nodes(); ++id) Place(graph_.node(id));
    for (int id = first_; id < graph_.num_nodes(); ++id) {
      const auto sides = sides_.find(graph_.node(id));
      if (sides != sides_.end()) PlaceSwitch(sides->first, sides->second);
    }
    for (auto& [loop, parts] : parts_) loop->Restore(std::move(parts));
  }

 private:
  using Sides = std::array<CondContext*, 2>;

  int Depth(const NestedContext* context) const {
    return context == base_ ? 0 : depths_.at(context);
  }

  template <typename Context, typename... Arguments>
  Context* AddContext(NestedContext* outer, Arguments... arguments) {
    if (Depth(outer) == kDeepest) {
      throw InvalidArgument("Branches and loops nest more than ", kDeepest, " deep");
    }
    auto owned = std::make_unique<Context>(outer, std::move(arguments)...);
    Context* context = owned.get();
    graph_.AddContext(std::move(owned));
    depths_.emplace(context, Depth(outer) + 1);
    return context;
  }

  NestedContext* ContextOf(const Node* node) const {
    return node->id() < first_ ? base_ : AsNested(node->context());
  }

  NestedContext* ContextOf(Output value) const {
    const auto sides = sides_.find(value.node);
    return sides != sides_.end() ? sides->second.at(value.index) : ContextOf(value.node);
  }

  NestedContext* Around(NestedContext* a, NestedContext* b) const {
    while (a != b) {
      NestedContext*& deeper = Depth(a) > Depth(b) ? a : b;
      deeper = deeper->outer();
    }
    return a;
  }

  // A node runs when all its inputs are live, but these two run when any is.
  NestedContext* ContextOfInputs(const Node* node) const {
    const bool joins = IsFormOf(node, "Merge") || node->type() == "ControlTrigger";
    std::vector<NestedContext*> contexts;
    for (const Output& input : node->inputs()) {
      if (input.node->id() < node->id()) contexts.push_back(ContextOf(input));
    }
    if (!joins || contexts.empty()) {
      for (const Node* input : node->control_inputs()) contexts.push_back(ContextOf(input));
    }
    NestedContext* result = contexts.empty() ? base_ : contexts[0];
    for (NestedContext* context : contexts) {
      if (joins) {
        result = Around(result, context);
      } else if (Depth(context) > Depth(result)) {
        result = context;
      }
    }
    return result;
  }

  void Place(Node* node) {
    NestedContext* context = ContextOfInputs(node);
    const auto parts = parts_.find(LoopOf(context));
    const bool in_loop = parts != parts_.end();
    if (IsFormOf(node, "Enter")) {
      context = Enter(node, context);
    } else if (IsFormOf(node, "Exit") && in_loop) {
      context = parts->first->outer();
    } else if (node->type() == "LoopCond" && in_loop) {
      parts->second.condition = node->output(0);
    } else if (node->type() == "StackPopV2" && in_loop) {
      parts->second.pops = true;
    } else if (IsFormOf(node, "Switch") && !ForksLoop(node)) {
      AddSides(node, context);
    }
    graph_.SetContext(node, context);
    auto* branch = context == base_ ? nullptr : dynamic_cast<CondContext*>(context);
    if (branch != nullptr && !IsFormOf(node, "Switch")) branch->OfferPivot(node);
  }

  WhileContext* Enter(Node* enter, NestedContext* outer) {
    const std::string& frame = enter->attr("frame_name").AsString();
    WhileContext*& loop = loops_[{LoopOf(outer), frame}];
    if (loop == nullptr) {
      const LoopOptions options{.parallel_iterations = enter->attr("parallel_iterations").AsInt()};
      loop = AddContext<WhileContext>(outer, frame, options);
    }
    LoopParts& parts = parts_[loop];
    if (IsConstantEnter(enter)) {
      parts.constants.push_back(enter);
      return loop;
    }
    // A tool that prunes a graph may have left out the Exit, and then the Switch.
    LoopVariable variable{.enter = enter, .merge = ReaderOf(enter->output(0), "Merge")};
    if (variable.merge == nullptr || variable.merge->inputs().size() != 2) return loop;
    variable.next = variable.merge->inputs()[1].node;
    for (const Use& use : variable.merge->consumers(0)) {
      if (!ForksLoop(use.node)) continue;
      variable.fork = use.node;
      variable.exit = ReaderOf(use.node->output(0), "Exit");
    }
    if (IsFormOf(variable.next, "NextIteration")) parts.variables.push_back(variable);
    return loop;
  }

  void AddSides(Node* fork, NestedContext* outer) {
    const Output predicate = fork->inputs()[1];
    const Output source = SourceOf(predicate);
    Sides& sides = conditionals_[{outer, source.node->id(), source.index}];
    for (const int side : {1, 0}) {
      if (sides[side] == nullptr) sides[side] = AddContext<CondContext>(outer, fork, side == 1);
    }
    sides_.emplace(fork, sides);
  }

  // A Switch that serves one branch only is the way in which that branch admitted a value.
  void PlaceSwitch(Node* fork, const Sides& sides) {
    if (fork->consumers(0).empty() == fork->consumers(1).empty()) return;
    CondContext* branch = sides[fork->consumers(0).empty() ? 1 : 0];
    graph_.SetContext(fork, branch);
    branch->Restore(fork);
  }

  Graph& graph_;
  int first_;
  NestedContext* base_;
  std::unordered_map<const NestedContext*, int> depths_;
  std::map<std::pair<const WhileContext*, std::string>, WhileContext*> loops_;
  std::unordered_map<WhileContext*, LoopParts> parts_;
  std::map<std::tuple<const NestedContext*, int, int>, Sides> conditionals_;
  std::unordered_map<Node*, Sides> sides_;  // of each Switch of a conditional
};

}  // namespace

void RecoverContexts(Graph& graph, int first_node, ControlContext* outer) {
  Recovery(graph, first_node, AsNested(outer)).Run();
}

}  // namespace headrace
