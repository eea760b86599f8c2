#include <string>
#include <tuple>
#include <unordered_map>

#include "compiler/passes.h"

namespace headrace {
namespace {

// The earlier node whose device `node` must share: the one that gives it a variable to write, or
// the one that it was colocated with. So a variable's device never depends on which of its users
// a run needs. An initializer is colocated with a variable that comes after it, which counts if it
// is the `first` link of a chain: any other could close a circle.
const Node* Leader(const Node& node, bool first) {
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    const Node* input = node.inputs()[i].node;
    if (IsWrite(node.info()->input_uses[i]) && input->id() < node.id()) return input;
  }
  for (const std::string& name : node.colocated_with()) {
    const Node* other = node.graph().FindNode(name);
    if (other != nullptr &&
        (other->id() < node.id() || (first && other->op().has(Trait::kVariable))))
      return other;
  }
  return nullptr;
}

class Placer {
 public:
  Placer(std::span<const Device> devices, bool soft)
      : devices_(devices),
        soft_(soft),
        spans_tasks_(devices.front().parsed_name().Task() != devices.back().parsed_name().Task()) {}

  const Device* Choose(const Node& node) {
    const Node* asking = &node;
    for (const Node* leader = Leader(node, true); leader != nullptr;
         leader = Leader(*leader, false)) {
      if (const auto placed = placed_.find(leader); placed != placed_.end()) {
        if (Decides(*placed->second)) asking = placed->second;
        break;
      }
      if (Decides(*leader)) asking = leader;
    }
    placed_.emplace(&node, asking);
    try {
      const bool is_shared = IsShared(node) || IsShared(*asking);
      const Device*& device = chosen_[is_shared][asking->device()];
      if (device == nullptr) device = Resolve(asking->device(), node.name(), is_shared);
      return device;
    } catch (const Error& error) {
      throw Blame(error, *node.info());
    }
  }

 private:
  // State that the sessions of different masters must find on the same task.
  bool IsShared(const Node& node) const { return spans_tasks_ && OutlivesSession(*node.info()); }
  bool Decides(const Node& leader) const { return !leader.device().empty() || IsShared(leader); }

  // What is shared goes to the first task by name, as in TensorFlow.
  const Device* FirstMatch(const DeviceName& wanted, bool is_shared) const {
    const auto task_of = [](const Device* device) {
      return std::tie(device->parsed_name().job, device->parsed_name().task);
    };
    const Device* first = nullptr;
    for (const Device& device : devices_) {
      if (!wanted.Matches(device.parsed_name())) continue;
      if (first == nullptr || (is_shared && task_of(&device) < task_of(first))) first = &device;
    }
    return first;
  }

  const Device* Resolve(const std::string& request, const std::string& node, bool is_shared) const {
    DeviceName wanted = DeviceName::Parse(request);
    if (const Device* device = FirstMatch(wanted, is_shared)) return device;
    if (soft_) {
      // Stay on the task that was asked for, if there is one.
      wanted.type.reset();
      wanted.index.reset();
      if (const Device* device = FirstMatch(wanted, is_shared)) return device;
      if (!spans_tasks_) return &devices_.front();
    }
    std::vector<std::string> names;
    for (const Device& device : devices_) names.push_back(device.name());
    throw InvalidArgument("Cannot assign a device for operation ", node, ": it asks for ", request,
                          ", but the devices are ", StrJoin(names, ", "),
                          soft_ || (spans_tasks_ && FirstMatch(wanted.Task(), false) == nullptr)
                              ? "."
                              : ". allow_soft_placement=True would choose one of those.");
  }

  std::span<const Device> devices_;
  bool soft_;
  bool spans_tasks_;
  std::unordered_map<std::string, const Device*> chosen_[2];  // by IsShared, and then by request
  std::unordered_map<const Node*, const Node*> placed_;  // to the node whose request it follows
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
