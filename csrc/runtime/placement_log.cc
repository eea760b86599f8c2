#include "runtime/placement_log.h"

#include <cstdio>

namespace headrace {
namespace {

void Log(const std::string& line) {
  (void)std::fputs((line + '\n').c_str(), stdout);
  (void)std::fflush(stdout);
}

}  // namespace

void PlacementLog::ListDevices(std::span<const Device> devices) {
  Log("Device mapping:");
  for (const Device& device : devices) Log(StrCat(device.name(), " -> device: ", device.type()));
}

void PlacementLog::Note(const Node& node, const Device& device) {
  if (logged_.insert(&node).second)
    Log(StrCat(node.name(), ": (", node.type(), "): ", device.name()));
}

}  // namespace headrace
