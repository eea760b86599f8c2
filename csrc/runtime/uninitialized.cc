#include "runtime/uninitialized.h"

#include <algorithm>
#include <map>
#include <set>

#include "graph/node_list.h"

namespace headrace {
namespace {

// The variables whose value the program needs and does not itself assign.
std::set<const Variable*> NeededVariables(const Program& program) {
  std::set<const Variable*> needed;
  std::set<const Variable*> assigned;
  for (const Instruction& instruction : program.code) {
    if (instruction.node->op->name() == "_Read" || instruction.node->is(Trait::kAcceptsAbsent))
      continue;
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const bool assigns = instruction.use(i) == InputUse::kAssignVariable;
      (assigns ? assigned : needed).insert(program.values[instruction.inputs[i]].variable.get());
    }
  }
  for (const ValueId fetch : program.fetches) needed.insert(program.values[fetch].variable.get());
  std::erase_if(needed, [&](const Variable* each) { return !each || assigned.contains(each); });
  return needed;
}

}  // namespace

Error WithAllUninitialized(const Error& error, const Program& program, const Graph& graph) {
  constexpr std::string_view kOpening = "Attempting to use uninitialized value ";
  const std::string& message = error.message();
  if (error.code() != Code::kFailedPrecondition || !message.starts_with(kOpening)) return error;
  const auto lock = graph.Lock();
  const Node* first =
      graph.FindNode(message.substr(kOpening.size(), message.find('\n') - kOpening.size()));
  if (first == nullptr) return error;

  std::map<int, const Node*> missing = {{first->id(), first}};
  for (const Variable* variable : NeededVariables(program)) {
    const Node* node = graph.FindNode(variable->name());
    if (node != nullptr && !variable->value().present()) missing.emplace(node->id(), node);
  }
  std::vector<ListedNode> listed;
  listed.reserve(missing.size());
  for (const auto& [id, node] : missing)
    listed.push_back({StrCat('\'', node->name(), '\''), node->info()->origin});
  // Programs tell the two kinds of variable apart by the opening words.
  const std::string opening = first->type() == "VarHandleOp"
                                  ? StrCat("Error while reading resource variable ", first->name(),
                                           " from Container: localhost. ")
                                  : "";
  return {error.code(),
          StrCat(opening, message,
                 "\nThe run needs these variables, which have no value:", ListNodes(listed)),
          error.node()};
}

}  // namespace headrace
