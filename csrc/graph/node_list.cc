#include "graph/node_list.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"

namespace headrace {
namespace {

constexpr size_t kMostLines = 12;
constexpr size_t kMostNodes = 200;

}  // namespace

std::string ListNodes(std::span<const ListedNode> nodes) {
  std::vector<ListedNode> groups;
  for (const ListedNode& node : nodes.first(std::min(nodes.size(), kMostNodes))) {
    const auto group = std::ranges::find(groups, node.origin, &ListedNode::origin);
    if (group == groups.end()) {
      groups.push_back(node);
    } else {
      group->label += ", " + node.label;
    }
  }
  const size_t groups_in_line = (groups.size() + kMostLines - 1) / kMostLines;
  std::string text;
  for (size_t i = 0; i < groups.size(); ++i) {
    text += StrCat(i % groups_in_line == 0 ? "\n  " : "; ", groups[i].label);
    if (!groups[i].origin.empty()) text += ", created at " + groups[i].origin;
  }
  if (nodes.size() > kMostNodes) text += StrCat("; and ", nodes.size() - kMostNodes, " more");
  return text;
}

}  // namespace headrace
