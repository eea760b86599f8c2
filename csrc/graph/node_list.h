// Naming many nodes in one error.
#pragma once

#include <span>
#include <string>

namespace headrace {

struct ListedNode {
  std::string label;
  std::string origin;
};

// Lines, each after a line break, in which nodes from one line of the user's program stand
// together. They are few enough for an error that fits a screen. Beyond some hundred nodes it
// counts the rest.
std::string ListNodes(std::span<const ListedNode> nodes);

}  // namespace headrace
