#include "graph/circular_waits.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace headrace {
namespace {

using NodeSet = std::unordered_set<NodeDef*>;

bool Is(const NodeDef& node, std::string_view op) {
  return node.op == op || node.op == StrCat("Ref", op);
}

class WaitRemover {
 public:
  explicit WaitRemover(std::vector<NodeDef>& nodes) {
    for (NodeDef& node : nodes) by_name_.emplace(node.name, &node);
    for (NodeDef& node : nodes) {
      for (const std::string& input : node.inputs)
        (IsControlInput(input) ? waiters_ : readers_)[Source(input)].push_back(&node);
      const AttrValue* frame = node.attrs.Find("frame_name");
      if (Is(node, "Enter") && frame != nullptr && First(&node) != nullptr)
        enters_[frame->AsString()].push_back(&node);
    }
  }

  // Returns the nodes that it adds.
  std::vector<NodeDef> Run() {
    std::vector<NodeDef> added;
    for (const auto& [frame, enters] : enters_) {
      const auto may_wait = [&](NodeDef* enter) {
        return IsOnlyAwaited(enter) || !Waits(enter).empty();
      };
      if (std::ranges::none_of(enters, may_wait)) continue;
      const NodeSet later = After(enters);
      const auto is_later = [&](const std::string& input) {
        return IsControlInput(input) && later.contains(Source(input));
      };
      for (NodeDef* enter : enters) {
        for (NodeDef* waiter : Waits(enter)) std::erase_if(waiter->inputs, is_later);
        if (later.contains(First(enter)) && IsOnlyAwaited(enter))
          added.push_back(Detach(*enter, *enters[0]));
      }
    }
    return added;
  }

 private:
  NodeDef* Source(const std::string& input) const {
    const auto found = by_name_.find(EdgeName::Parse(input).node);
    return found != by_name_.end() ? found->second : nullptr;
  }

  NodeDef* First(const NodeDef* node) const {
    const bool has_one =
        node != nullptr && !node->inputs.empty() && !IsControlInput(node->inputs[0]);
    return has_one ? Source(node->inputs[0]) : nullptr;
  }

  // Those that have control inputs, among the Enter and the constant or the new stack that it
  // takes.
  std::vector<NodeDef*> Waits(NodeDef* enter) const {
    std::vector<NodeDef*> chain = {enter};
    if (NodeDef* stack = First(enter); stack != nullptr && stack->op == "StackV2")
      chain.push_back(stack);
    if (NodeDef* start = First(chain.back()); start != nullptr && start->op == "Const")
      chain.push_back(start);
    std::erase_if(chain,
                  [](NodeDef* node) { return std::ranges::none_of(node->inputs, IsControlInput); });
    return chain;
  }

  // No control edge crosses a loop's border, so a wait comes in as a value that nothing uses.
  bool IsOnlyAwaited(NodeDef* enter) {
    return !readers_[enter].empty() && std::ranges::all_of(readers_[enter], [&](NodeDef* reader) {
      return reader->op == "Identity" && readers_[reader].empty();
    });
  }

  // All that depends on the loop's results.
  NodeSet After(const std::vector<NodeDef*>& enters) {
    std::vector<NodeDef*> pending = enters;
    for (const std::string_view op : {"Merge", "Switch", "Exit"}) {
      for (NodeDef* node : std::exchange(pending, {})) {
        std::ranges::copy_if(readers_[node], std::back_inserter(pending),
                             [&](NodeDef* reader) { return Is(*reader, op); });
      }
    }
    // The walk does not go back into the loop.
    NodeSet reached(enters.begin(), enters.end());
    while (!pending.empty()) {
      NodeDef* node = pending.back();
      pending.pop_back();
      if (!reached.insert(node).second) continue;
      pending.insert(pending.end(), readers_[node].begin(), readers_[node].end());
      pending.insert(pending.end(), waiters_[node].begin(), waiters_[node].end());
    }
    return reached;
  }

  // Has the Enter take a constant, which lies in the same frame as what `model` takes.
  NodeDef Detach(NodeDef& enter, const NodeDef& model) {
    NodeDef constant{enter.name + "/unawaited",
                     "Const",
                     {"^" + EdgeName::Parse(model.inputs[0]).node},
                     {{"dtype", DType::kBool}, {"value", Tensor::Scalar(true)}}};
    enter.op = "Enter";
    enter.inputs[0] = constant.name;
    std::vector<NodeDef*> carriers = readers_[&enter];
    carriers.push_back(&enter);
    for (NodeDef* carrier : carriers) {
      for (const std::string_view attr : {"T", "_output_shapes", "_class"})
        carrier->attrs.Erase(attr);
    }
    return constant;
  }

  std::unordered_map<std::string_view, NodeDef*> by_name_;
  std::unordered_map<const NodeDef*, std::vector<NodeDef*>> readers_;
  std::unordered_map<const NodeDef*, std::vector<NodeDef*>> waiters_;
  std::map<std::string, std::vector<NodeDef*>> enters_;  // by frame
};

}  // namespace

void RemoveCircularWaits(std::vector<NodeDef>& nodes) {
  if (std::ranges::count(nodes, "StackV2", &NodeDef::op) == 0) return;  // there is no such gradient
  std::ranges::move(WaitRemover(nodes).Run(), std::back_inserter(nodes));
}

}  // namespace headrace
