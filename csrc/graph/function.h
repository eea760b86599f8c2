// Functions: graphs with arguments and results, which a node names in a `func` attribute.
//
// An op declares one as "f: func" or "branches: list(func)". When such a node is added, its graph
// puts the definition from its library into the attribute. A definition is immutable and holds the
// functions that it refers to, so a kernel can use one at any time, without the graph:
//
//   Graph body;
//   Output x = Builder(body).Op("Placeholder", {}, {{"dtype", DType::kInt64}});
//   Instance f = Instantiate(Builder(body), node.attr("f").AsFunction(), {{x}});
//
// A run of `body` then feeds x, fetches f.results and has f.effects as its targets.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"
#include "graph/node_def.h"

namespace headrace {

// How deep functions may refer to one another. None may refer to itself.
inline constexpr int kMaxFunctionDepth = 64;

// Functions by name.
class FunctionLibrary {
 public:
  using Functions = std::map<std::string, std::shared_ptr<const FunctionDef>, std::less<>>;

  const Functions& functions() const { return functions_; }
  // Null if there is none.
  std::shared_ptr<const FunctionDef> Find(std::string_view name) const;
  // Adds a function and those that it refers to. Throws if a different one has the same name.
  void Add(const std::shared_ptr<const FunctionDef>& function);
  // Adds just the one, which is enough for the `callees` of another.
  void AddAlone(const std::shared_ptr<const FunctionDef>& function);
  // Gives each function that the attributes name its definition, if it lacks one and this has it.
  void Link(Attrs& attrs) const;
  // The same, and adds the definitions that they come with.
  void Adopt(Attrs& attrs);

 private:
  Functions functions_;
};

struct FunctionDef {
  using Names = std::map<std::string, std::string>;

  std::string name;
  std::string description;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  // The attributes that a caller gives, which the body's placeholders stand for: their serialized
  // OpDef.AttrDefs, and their defaults.
  std::vector<std::string> attr_defs;
  Attrs defaults;
  bool is_stateful = false;

  std::vector<NodeDef> nodes;
  Names results;          // the body's tensor for each output
  Names control_results;  // nodes that run in every call
  Attrs annotations;
  FunctionLibrary callees;  // the functions that the body refers to
};

// Calls `visit` for each function that the attributes name, even inside another's attributes.
void ForEachFunction(const Attrs& attrs, FunctionRef<void(const NamedFunction&)> visit);
// Replaces each value by `change`'s, after doing so inside the attributes of named functions.
Attrs MapAttrs(const Attrs& attrs, FunctionRef<AttrValue(const AttrValue&)> change);

// The pieces of a graph that make a function.
struct FunctionParts {
  using NamedTensors = std::vector<std::pair<std::string, Output>>;

  std::vector<const Node*> nodes;
  NamedTensors arguments;  // none is named like one of the nodes
  NamedTensors results;
  std::vector<Node*> effects;
};

// Throws if a node or a result takes a tensor that is neither an argument nor from the nodes.
FunctionDef DefineFunction(std::string name, const FunctionParts& parts);
// The same for the same function. Its constants count, however large.
uint64_t FingerprintOf(FunctionDef function);

// A function of the nodes in `body` that `results` and `effects` need, but for the `arguments`,
// which are placeholders. Its name is `name` and a fingerprint, so that functions which differ can
// share a library.
std::shared_ptr<const FunctionDef> MakeFunction(std::string_view name, Graph& body,
                                                std::span<const Output> arguments,
                                                std::span<const Output> results,
                                                std::span<Node* const> effects);

struct Instance {
  std::vector<Output> results;
  std::vector<Node*> effects;  // what a call runs even if no result needs it
};

// Adds the function's body to the builder's graph, in a name scope of its own, with `arguments` as
// its inputs. Shapes are inferred from theirs. Calls and functional control flow in the body become
// plain nodes. Throws if the arguments do not fit, and then adds none of the body.
Instance Instantiate(const Builder& b, const NamedFunction& function,
                     std::span<const Output> arguments);

}  // namespace headrace
