#include "runtime/prologue.h"

#include <algorithm>

#include "base/fork.h"

namespace headrace {
namespace {

// Whether nothing but the making of its iterator's handle has to come before the node.
bool IsUnordered(const Node* node, const Signature& signature) {
  while (node->control_inputs().empty()) {
    if (node->inputs().empty() || std::ranges::count(signature.feeds, node->inputs()[0]) > 0)
      return true;
    node = node->inputs()[0].node;
    const std::string& op = node->type();
    if (op.find("Iterator") == std::string::npos || op.starts_with("IteratorGetNext")) break;
  }
  return false;
}

// Whether feeding the node's outputs keeps it from running again.
bool CanBeFed(Node& node, const Signature& signature) {
  return node.control_outputs().empty() && std::ranges::count(signature.targets, &node) == 0 &&
         std::ranges::count(signature.feeds, &node, &Output::node) == 0;
}

}  // namespace

std::vector<Output> FindPrologue(const Graph& graph, const Signature& signature,
                                 const Program& program) {
  constexpr size_t kFewestInstructions = 8;
  if (program.code.size() < kFewestInstructions) return {};
  const ForkGuard guard;
  const auto lock = graph.Lock();
  std::vector<Output> elements;
  for (const Instruction& instruction : program.code) {
    const std::string& op = instruction.node->op->name();
    if (op == "MakeIterator") return {};
    if (op != "IteratorGetNext" && op != "IteratorGetNextSync") continue;
    Node* const node = graph.FindNode(instruction.node->name);
    if (node == nullptr || !IsUnordered(node, signature) || !CanBeFed(*node, signature)) continue;
    if (std::ranges::all_of(node->attr("output_shapes").AsShapes(), &Shape::is_known)) continue;
    for (int i = 0; i < node->num_outputs(); ++i) elements.push_back(node->output(i));
  }
  return elements;
}

}  // namespace headrace
