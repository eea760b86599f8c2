#pragma once

#include <span>
#include <unordered_set>

#include "compiler/compile.h"

namespace headrace {

// What log_device_placement prints.
class PlacementLog {
 public:
  static void ListDevices(std::span<const Device> devices);
  // Has the compiler print the device of each node that this log has not yet seen.
  void Watch(CompileOptions& options);

 private:
  std::unordered_set<const Node*> logged_;  // guarded by the graph's lock
};

}  // namespace headrace
