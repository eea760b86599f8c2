#include "runtime/prologue.h"

#include <algorithm>

#include "base/fork.h"

namespace headrace {
namespace {

// Whether nothing but the making of its iterator's handle has to come before the node.
bool IsUnordered(const Node& node, const Signature& signature) {
  if (!node.control_inputs().empty()) return false;
  return std::ranges::all_of(node.inputs(), [&](const Output& input) {
    if (std::ranges::count(signature.feeds, input) > 0) return true;
    const bool makes_handle = input.node->type().find("Iterator") != std::string::npos &&
                              !input.node->type().starts_with("IteratorGetNext");
    return makes_handle && IsUnordered(*input.node, signature);
  });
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
    if (node == nullptr || !IsUnordered(*node, signature) || !CanBeFed(*node, signature)) continue;
    if (std::ranges::all_of(node->attr("output_shapes").AsShapes(), &Shape::is_known)) continue;
    for (int i = 0; i < node->num_outputs(); ++i) elements.push_back(node->output(i));
  }
  return elements;
}

}  // namespace headrace
