#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/function.h"

namespace headrace {

// A function as one call sees it: with its attributes filled in, and its names made a graph's.
class FunctionBody {
 public:
  // `claim` gives the graph's name for a node. Throws unless there are as many `arguments` as the
  // function takes.
  FunctionBody(const NamedFunction& function, const std::vector<std::string>& arguments,
               FunctionRef<std::string(const std::string&)> claim);

  const FunctionDef& definition() const { return definition_; }
  // Their inputs are spelled as a graph's are.
  std::vector<NodeDef> Nodes() const;
  std::vector<std::string> Results() const;
  // The control inputs that a caller waits for.
  std::vector<std::string> Effects() const;
  // The results, each traced back through Identity nodes.
  std::vector<std::string> ResultSources() const;

 private:
  struct Member {
    const NodeDef* written;
    std::string name;
    Attrs attrs;
  };

  const Member& Find(const std::string& node) const;
  // An input that names a whole list stands for all of its tensors.
  void Translate(const std::string& input, std::vector<std::string>& edges) const;
  const std::string& ResultOf(const ArgDef& output) const;

  const FunctionDef& definition_;
  std::unordered_map<std::string, std::vector<std::string>> arguments_;
  std::unordered_map<std::string, Member> members_;
};

// The definition. Throws NotFound if the function has none.
const FunctionDef& DefinitionOf(const NamedFunction& function);
// The attributes of a call, with the function's defaults.
Attrs AttrsOf(const NamedFunction& function);
// Throws if an argument lacks the dtype that the function declares.
void CheckArgumentTypes(const NamedFunction& function, std::span<const Output> arguments);

}  // namespace headrace
