// Rewrites calls, and the functional If, While and Case, as plain nodes in dataflow form. The rest
// of the engine therefore has one kind of control flow, and sees through every call.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/function.h"

namespace headrace {

// Whether a node of this op is replaced. So is one whose op is the name of a function.
bool IsFunctionalOp(std::string_view op);

class Inliner {
 public:
  // Inputs, as a graph's NodeDef spells them.
  using Edges = std::vector<std::string>;
  struct Body {
    Edges results;
    Edges effects;
  };

  explicit Inliner(const DecodeBudget& budget);

  // Each replaced node leaves an IdentityN of its name, so that it can still be fetched and fed.
  void AddGraph(std::vector<NodeDef> nodes, const FunctionLibrary& library);
  // Adds a function's nodes, named under `scope`. The `anchor` is empty or a control input, for
  // which they all wait.
  Body AddBody(const NamedFunction& function, const std::string& scope, Edges arguments,
               const std::string& anchor);
  // Keeps a name free.
  void Reserve(std::string name) { taken_.insert(std::move(name)); }
  // Returns the nodes, and updates the `edges` that lead into them.
  std::vector<NodeDef> Finish(Edges* edges = nullptr);

 private:
  class Lowering;

  void Add(NodeDef node, const FunctionLibrary& library);
  // Adds a node under a free name like its own, and returns that.
  std::string Emit(NodeDef node);
  std::string Claim(const std::string& name);
  // How many nodes the function has with all that it refers to, up to just beyond the limit.
  int64_t InlinedSize(const FunctionDef& function);
  void Charge(const NodeDef& node);

  std::vector<NodeDef> nodes_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> suffixes_;
  // What stands for each output of a replaced node inside a function.
  std::unordered_map<std::string, std::string> replaced_;
  std::unordered_map<const FunctionDef*, int64_t> sizes_;
  uint64_t bytes_left_;
  int depth_ = 0;
};

}  // namespace headrace
