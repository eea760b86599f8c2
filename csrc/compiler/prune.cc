#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "compiler/compile.h"
#include "compiler/frames.h"
#include "compiler/passes.h"
#include "graph/node_list.h"

namespace headrace {
namespace {

using OutputSet = std::unordered_set<Output, OutputHash>;

// Walks back from the fetches and targets. The sizes of all this follow the part of the graph that
// is reached, and never the whole.
class Walk {
 public:
  explicit Walk(const Signature& signature) : fed_(signature.feeds.begin(), signature.feeds.end()) {
    for (const Output& fetch : signature.fetches) Reach(fetch, nullptr);
    for (Node* target : signature.targets) Reach(target, nullptr);
    while (!stack_.empty()) {
      Node* node = stack_.back();
      stack_.pop_back();
      for (const Output& input : node->inputs()) Reach(input, node);
      for (Node* input : node->control_inputs()) Reach(input, node);
    }
  }

  const OutputSet& feeds_reached() const { return feeds_reached_; }

  std::vector<Node*> Sort() {
    using Entry = std::tuple<bool, int, Node*>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
    const auto push = [&](Node* node) { ready.emplace(WritesVariable(*node), node->id(), node); };
    for (const auto& [node, edges] : reached_) {
      if (edges.inputs_left == 0) push(node);
    }
    std::vector<Node*> order;
    order.reserve(reached_.size());
    while (!ready.empty()) {
      order.push_back(std::get<Node*>(ready.top()));
      ready.pop();
      for (Node* consumer : reached_[order.back()].consumers) {
        if (--reached_[consumer].inputs_left == 0) push(consumer);
      }
    }
    if (order.size() != reached_.size()) {
      throw InvalidArgument("The graph has a cycle, which ", reached_.size() - order.size(),
                            " nodes depend on");
    }
    return order;
  }

 private:
  struct Edges {
    int inputs_left = 0;
    std::vector<Node*> consumers;
  };

  static bool WritesVariable(const Node& node) {
    return std::ranges::any_of(node.info()->input_uses, IsWrite);
  }

  void Reach(Output tensor, Node* consumer) {
    if (fed_.contains(tensor)) {
      feeds_reached_.insert(tensor);
    } else {
      Add(tensor.node, consumer);
    }
  }

  // A node that is needed for its effect. A placeholder that is fed has none.
  void Reach(Node* node, Node* consumer) {
    if (node->op().has(Trait::kFeedPoint)) {
      Reach(node->output(0), consumer);
    } else {
      Add(node, consumer);
    }
  }

  void Add(Node* node, Node* consumer) {
    const auto [entry, added] = reached_.try_emplace(node);
    if (added) stack_.push_back(node);
    if (consumer == nullptr || FlowOf(*node) == Flow::kNextIteration) return;
    entry->second.consumers.push_back(consumer);
    ++reached_[consumer].inputs_left;
  }

  OutputSet fed_;
  OutputSet feeds_reached_;
  std::unordered_map<Node*, Edges> reached_;
  std::vector<Node*> stack_;
};

void RejectUnfed(const std::vector<Node*>& nodes) {
  Node* first = nullptr;
  std::vector<ListedNode> others;
  for (Node* node : nodes) {
    if (!node->op().has(Trait::kMustBeFed)) continue;
    if (first == nullptr) {
      first = node;
      continue;
    }
    const Output output = node->output(0);
    others.push_back(
        {StrCat('\'', node->name(), "' ", output.dtype(), output.shape()), node->info()->origin});
  }
  if (first == nullptr) return;
  const Output output = first->output(0);
  const std::string& origin = first->info()->origin;
  throw Error(
      Code::kInvalidArgument,
      StrCat("You must feed a value for placeholder tensor '", first->name(), "' with dtype ",
             output.dtype(), " and shape ", output.shape(), origin.empty() ? "" : "\n  created at ",
             origin,
             others.empty() ? "" : "\nThe run needs values for these too:", ListNodes(others)),
      first->name());
}

}  // namespace

std::vector<Node*> Prune(const Signature& signature) {
  std::vector<Node*> nodes = Walk(signature).Sort();
  RejectUnfed(nodes);
  return nodes;
}

std::vector<Output> FeedsNeeded(const Signature& signature) {
  const Walk walk(signature);
  std::vector<Output> needed = signature.feeds;
  std::erase_if(needed, [&](const Output& feed) { return !walk.feeds_reached().contains(feed); });
  return needed;
}

}  // namespace headrace
