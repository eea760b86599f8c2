#include "graph/op_versions.h"

namespace headrace {

bool IsSupersededOp(std::string_view /*op*/) { return false; }

void UpdateOpVersions(std::vector<NodeDef>& nodes, int producer) {
  // Until then, a placeholder's shape could not tell a scalar from a shape that is unknown.
  constexpr int kLastWithoutUnknownRank = 21;
  for (NodeDef& node : nodes) {
    const AttrValue* shape = node.attrs.Find("shape");
    if (node.op == "Placeholder" && producer <= kLastWithoutUnknownRank && shape != nullptr &&
        shape->AsShape().is_scalar()) {
      node.attrs.Erase("shape");
    }
  }
}

}  // namespace headrace
