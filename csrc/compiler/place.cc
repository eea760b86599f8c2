#include <string>
#include <unordered_map>

#include "compiler/passes.h"

namespace headrace {
namespace {

// The earlier node whose device `node` must share: the one that gives it a variable to write, or
// the one that it was colocated with. So a variable's device never depends on which of its users
// a run needs.
const Node* Leader(const Node& node) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Node* input = node.inputs()[i].node;
    if (IsWrite(node.info()->input_uses[i]) && input->id() < node.id()) return input;
  }
  for (const std::string& name : node.colocated_with()) {
    const Node* other = node.graph().FindNode(name);
    if (other != nullptr && other->id() < node.id()) return other;
  }
  return nullptr;
}

class Placer {
 public:
  Placer(std::span<const Device> devices, bool soft) : devices_(devices), soft_(soft) {}

  const Device* Choose(const Node& node) {
    const Node* asking = &node;
    for (const Node* leader = Leader(node); leader != nullptr; leader = Leader(*leader)) {
      if (const auto placed = placed_.find(leader); placed != placed_.end()) {
        if (!placed->second->device().empty()) asking = placed->second;
        break;
      }
      if (!leader->device().empty()) asking = leader;
    }
    placed_.emplace(&node, asking);
    try {
      const Device*& device = chosen_[asking->device()];
      if (device == nullptr) device = Resolve(asking->device(), node.name());
      return device;
    } catch (const Error& error) {
      throw Blame(error, *node.info());
    }
  }

 private:
  const Device* FirstMatch(const DeviceName& wanted) const {
    for (const Device& device : devices_) {
      if (wanted.Matches(device.parsed_name())) return &device;
    }
    return nullptr;
  }

  const Device* Resolve(const std::string& request, const std::string& node) const {
    DeviceName wanted = DeviceName::Parse(request);
    if (const Device* device = FirstMatch(wanted)) return device;
    if (soft_) {
      // Stay on the task that was asked for, if there is one.
      wanted.type.reset();
      wanted.index.reset();
      const Device* device = FirstMatch(wanted);
      return device != nullptr ? device : &devices_.front();
    }
    std::vector<std::string> names;
    for (const Device& device : devices_) names.push_back(device.name());
    throw InvalidArgument("Cannot assign a device for operation ", node, ": it asks for ", request,
                          ", but the devices are ", StrJoin(names, ", "),
                          ". allow_soft_placement=True would choose one of those.");
  }

  std::span<const Device> devices_;
  bool soft_;
  std::unordered_map<std::string, const Device*> chosen_;  // by request
  std::unordered_map<const Node*, const Node*> placed_;    // to the node whose request it follows
};

}  // namespace

std::vector<const Device*> Place(std::span<Node* const> nodes, std::span<const Device> devices,
                                 bool soft) {
  Placer placer(devices, soft);
  std::vector<const Device*> placement;
  placement.reserve(nodes.size());
  for (const Node* node : nodes) placement.push_back(placer.Choose(*node));
  return placement;
}

}  // namespace headrace
