#include <algorithm>
#include <string>
#include <tuple>
#include <unordered_map>

#include "compiler/frames.h"
#include "compiler/passes.h"
#include "compiler/sites.h"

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

bool FitsGpu(const Node& node) {
  const OpDef& op = node.op();
  const bool computes = !op.has(Trait::kConstant) && !op.has(Trait::kVariable) &&
                        !op.has(Trait::kMustBeFed) && !op.has(Trait::kView) &&
                        FlowOf(node) == Flow::kNone && op.name() != "RefIdentity";
  return !computes || MayBePlacedOnGpu(*node.info());
}

// Whether what it gives is worth having there, if nothing asks for that.
bool SuitsGpu(const Node& node) {
  const auto suits = [](DType dtype) {
    return kGpuTypes.contains(dtype) || BaseType(dtype) == DType::kResource;
  };
  return FitsGpu(node) && std::ranges::all_of(node.info()->output_types, suits);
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
      Choice& choice = chosen_[is_shared][asking->device()];
      if (choice.cpu == nullptr) choice = Resolve(asking->device(), node.name(), is_shared);
      return choice.gpu != nullptr && GoesToGpu(node, choice) ? choice.gpu : choice.cpu;
    } catch (const Error& error) {
      throw Blame(error, *node.info());
    }
  }

 private:
  struct Choice {
    const Device* cpu = nullptr;
    const Device* gpu = nullptr;  // that the request allows
    bool asks_for_gpu = false;
  };

  bool GoesToGpu(const Node& node, const Choice& choice) {
    if (choice.asks_for_gpu && !soft_ && !FitsGpu(node)) {
      throw InvalidArgument("Cannot assign a device for operation ", node.name(), ": it asks for ",
                            choice.gpu->name(), ", which has no kernel for ", KernelName(node),
                            ". allow_soft_placement=True would run it on the CPU.");
    }
    if (choice.asks_for_gpu && !soft_) return true;
    if (!(choice.asks_for_gpu ? FitsGpu(node) : SuitsGpu(node))) return false;
    const Node& leader = LastLeader(node);
    if (!leader.op().has(Trait::kVariable)) return true;
    const auto [entry, added] = variables_on_gpu_.try_emplace(&leader);
    if (added) entry->second = BelongsOnGpu(leader, *choice.gpu);
    return entry->second;
  }

  // The variable that the node writes or is colocated with, directly or not, or the node itself.
  const Node& LastLeader(const Node& node) {
    const Node* last = &node;
    for (const Node* leader = Leader(node, true); leader != nullptr;
         leader = Leader(*leader, false)) {
      const auto known = last_leaders_.find(leader);
      last = known != last_leaders_.end() ? known->second : leader;
      if (known != last_leaders_.end()) break;
    }
    return *(last_leaders_[&node] = last);
  }

  static std::string KernelName(const Node& node) {
    const DType dtype = KernelDType(*node.info());
    return dtype == DType::kInvalid ? node.type() : StrCat(node.type(), " of ", dtype);
  }

  // A variable stays where it is, though the graph may grow. A new one goes where all of its
  // writers can, since any other would have to copy it there and back.
  static bool BelongsOnGpu(const Node& variable, const Device& gpu) {
    const DType dtype = variable.attr("dtype").AsType();
    if (!kGpuFloatTypes.contains(dtype)) return kGpuTypes.contains(dtype);
    if (const auto made = gpu.resources().Find<Variable>(*variable.info()))
      return made->memory() != nullptr;
    return std::ranges::all_of(variable.consumers(0), [](const Use& use) {
      return !IsWrite(use.node->info()->input_uses[use.index]) || FitsGpu(*use.node);
    });
  }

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

  // `first` is the first device that `wanted` allows.
  Choice ChoiceOf(const Device& first, const DeviceName& wanted) const {
    DeviceName other = first.parsed_name().Task();
    if (first.type() == kGpu) return {FirstMatch(other, false), &first, true};
    other.type = kGpu;
    other.index = wanted.index;
    return {&first, wanted.type ? nullptr : FirstMatch(other, false)};
  }

  Choice Resolve(const std::string& request, const std::string& node, bool is_shared) const {
    DeviceName wanted = DeviceName::Parse(request);
    if (const Device* device = FirstMatch(wanted, is_shared)) return ChoiceOf(*device, wanted);
    if (soft_) {
      // Stay on the task that was asked for, if there is one.
      wanted.type.reset();
      wanted.index.reset();
      if (const Device* device = FirstMatch(wanted, is_shared)) return ChoiceOf(*device, wanted);
      if (!spans_tasks_) return ChoiceOf(devices_.front(), wanted);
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
  std::unordered_map<const Node*, const Node*> last_leaders_;
  std::unordered_map<const Node*, bool> variables_on_gpu_;
  std::unordered_map<std::string, Choice> chosen_[2];    // by IsShared, and then by request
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
