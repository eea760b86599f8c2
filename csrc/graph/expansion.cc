#include "graph/expansion.h"

#include <algorithm>

namespace headrace {

Expansion::Expansion(const NodeInfo& node, std::span<const Input> inputs)
    : outputs(node.output_types.size()) {
  const Builder b(graph, {.prefix = node.name + "/", .origin = node.origin});
  std::vector<Output> sources;
  for (const auto& [type, value] : inputs) {
    sources.push_back(
        value.present() ? b.Const(value)
                        : b.Op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}}));
  }
  ExpansionContext context(b, node, sources, outputs);
  node.op->expansion_function()(context);
  if (std::ranges::count(outputs, Output{}) > 0)
    throw Internal("The expansion of ", node.op->name(), " left an output unset");
}

}  // namespace headrace
