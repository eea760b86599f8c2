#pragma once

#include <span>
#include <unordered_set>

#include "compiler/compile.h"

namespace headrace {

// What log_device_placement prints.
class PlacementLog {
 public:
  static void ListDevices(std::span<const Device> devices);
  // Prints the node's device, unless this log has seen the node before.
  void Note(const Node& node, const Device& device);

 private:
  std::unordered_set<const Node*> logged_;  // guarded by the graph's lock
};

}  // namespace headrace
