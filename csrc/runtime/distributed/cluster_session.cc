#include "runtime/distributed/cluster_session.h"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/fork.h"
#include "compiler/passes.h"
#include "runtime/options_proto.h"
#include "runtime/partial_run.h"

namespace headrace {
namespace {

// Devices to compile for, on which nothing runs. Each task's variables have names of their own.
struct StandIns {
  explicit StandIns(const std::vector<DeviceName>& names) {
    for (const DeviceName& name : names) {
      if (devices.empty() || devices.back().parsed_name().Task() != name.Task())
        stores.emplace_back();
      devices.emplace_back(name, pool, stores.back());
    }
  }

  ThreadPool pool{1, 1};
  std::deque<ResourceStore> stores;
  std::vector<Device> devices;
};

class ClusterPartialRun final : public PartialRun {
 public:
  ClusterPartialRun(uint64_t owner, const Signature& signature, std::shared_ptr<ClusterPlan> plan,
                    RunControl& control)
      : PartialRun(owner, signature),
        master_(plan->master()),
        num_feeds_(std::ssize(signature.feeds)),
        step_(std::move(plan), 0, control) {}

 private:
  void Exchange(const Signature& /*part*/, std::span<const int64_t> channels,
                std::span<const Tensor> feeds, std::span<Tensor> fetches,
                RunControl& control) override {
    master_.CheckUsable();
    if (!std::exchange(has_started_, true)) step_.Enter(0, {});
    for (size_t i = 0; i < feeds.size(); ++i) step_.Enter(1 + channels[i], feeds.subspan(i, 1));
    for (size_t i = 0; i < channels.size() - feeds.size(); ++i) {
      std::vector<Tensor> results = step_.Exit(channels[feeds.size() + i] - num_feeds_, control);
      if (i < fetches.size() && results[0].present())
        DeliverFetch(std::move(results[0]), i, fetches);
    }
  }

  Master& master_;
  int64_t num_feeds_;
  bool has_started_ = false;
  ClusterPlan::Step step_;
};

}  // namespace

std::unique_ptr<ClusterSession> ClusterSession::Open(std::shared_ptr<Master> master,
                                                     std::shared_ptr<Graph> graph,
                                                     std::string_view target,
                                                     std::string_view config, bool is_own_graph) {
  // Messages merge when their bytes are joined.
  SessionOptions options = DecodeConfigProto(StrCat(master->options().config, config));
  options.target = target;
  return std::make_unique<ClusterSession>(std::move(master), std::move(graph), std::move(options),
                                          is_own_graph);
}

ClusterSession::ClusterSession(std::shared_ptr<Master> master, std::shared_ptr<Graph> graph,
                               SessionOptions options, bool is_own_graph)
    : AbstractSession(std::move(graph), options.timeout_ms),
      options_(std::move(options)),
      is_own_graph_(is_own_graph),
      roster_(Roster::Open(std::move(master), options_)) {}

ClusterSession::~ClusterSession() { Close(); }

std::vector<DeviceDescription> ClusterSession::ListDevices() {
  roster_->master().CheckUsable();
  const RunOptions options;
  RunControl control(closed(), options, timeout_ms(), nullptr);
  std::vector<DeviceDescription> devices;
  for (int task = 0; task < std::ssize(roster_->tasks()); ++task)
    std::ranges::move(roster_->Reach(task, control).devices, std::back_inserter(devices));
  return devices;
}

// Every task has a first CPU. Only the task itself knows what else it has.
void ClusterSession::ReachTasksForDevices(const Signature& signature, RunControl& control) {
  std::set<std::string> requests;
  {
    const ForkGuard guard;
    const auto lock = graph().Lock();
    for (const Node* node : Prune(signature)) requests.insert(node->device());
  }
  const std::vector<ClusterTask>& tasks = roster_->tasks();
  for (const std::string& request : requests) {
    const DeviceName name = DeviceName::Parse(request);
    if (name.type.value_or(std::string(kCpu)) == kCpu && name.index.value_or(0) == 0) continue;
    const auto task = std::ranges::find_if(
        tasks, [&](const ClusterTask& each) { return name.Task().Matches(each.name); });
    if (task != tasks.end()) roster_->Reach(static_cast<int>(task - tasks.begin()), control);
  }
}

// Nothing if one of the tasks that the run needs turns out to have a GPU, which changes the places.
std::optional<Partitioning> ClusterSession::TryToPartition(const Signature& signature, bool partial,
                                                           RunControl& control) {
  const auto count_gpus = [](const std::vector<DeviceName>& names) {
    return std::ranges::count_if(names, [](const DeviceName& name) { return name.type == kGpu; });
  };
  const std::vector<DeviceName> known = roster_->KnownDevices();
  const StandIns cluster(known);
  CompileOptions compile{.devices = cluster.devices,
                         .soft_placement = options_.allow_soft_placement,
                         .partial = partial};
  std::vector<std::pair<const Node*, const Device*>> places;
  if (options_.log_device_placement)
    compile.on_placed = [&](const Node& node, const Device& device) {
      places.emplace_back(&node, &device);
    };
  Partitioning partitioning =
      RouteStages(CompileStages(graph(), signature, compile), roster_->tasks());
  for (const auto& [task, stages] : partitioning.stages) roster_->Reach(task, control);
  if (count_gpus(roster_->KnownDevices()) != count_gpus(known)) return std::nullopt;
  const ForkGuard guard;
  const auto lock = graph().Lock();
  for (const auto& [node, device] : places) log_.Note(*node, *device);
  return partitioning;
}

std::shared_ptr<ClusterPlan> ClusterSession::Compile(const Signature& signature, bool partial,
                                                     RunControl& control) {
  CheckRunnable(signature);
  ReachTasksForDevices(signature, control);
  std::shared_ptr<ClusterPlan> plan;
  {
    const ForkGuard guard;
    const auto lock = graph().Lock();
    plan = std::make_shared<ClusterPlan>(id(), signature, roster_);
  }
  try {
    std::optional<Partitioning> partitioning;
    while (!partitioning) partitioning = TryToPartition(signature, partial, control);
    plan->Register(std::move(*partitioning), is_own_graph_, control);
    CheckOpen();
  } catch (...) {
    if (closed().requested()) roster_->Close();  // once more, for the tasks that this has reached
    throw;
  }
  return plan;
}

std::shared_ptr<PreparedSignature> ClusterSession::Prepare(const Signature& signature,
                                                           const RunOptions& options) {
  roster_->master().CheckUsable();
  return signatures_.FindOrAdd(signature, [&] {
    RunControl control(closed(), options, timeout_ms(), nullptr);
    return Compile(signature, false, control);
  });
}

void ClusterSession::Run(PreparedSignature& prepared, std::span<const Tensor> feeds,
                         std::span<Tensor> fetches, const RunOptions& options, RunReport* report) {
  roster_->master().CheckUsable();
  CheckRunnable(prepared, feeds, fetches.size());
  RunControl control(closed(), options, timeout_ms(), nullptr);
  const int flags = (options.trace ? Message::kTrace : 0) |
                    (options.report_partitions ? Message::kPartitions : 0);
  ClusterPlan::Step step(static_cast<ClusterPlan&>(prepared).shared_from_this(),
                         report != nullptr ? flags : 0, control);
  step.Enter(0, feeds);
  std::vector<Tensor> results = step.Exit(0, control);
  std::string metadata = step.Complete();
  if (report != nullptr) report->from_elsewhere = std::move(metadata);
  for (size_t i = 0; i < results.size(); ++i) DeliverFetch(std::move(results[i]), i, fetches);
}

std::shared_ptr<PartialRun> ClusterSession::StartPartialRun(const Signature& signature) {
  roster_->master().CheckUsable();
  const RunOptions options;
  RunControl control(closed(), options, timeout_ms(), nullptr);
  return std::make_shared<ClusterPartialRun>(id(), signature, Compile(signature, true, control),
                                             control);
}

void ClusterSession::Close() {
  closed().Cancel();
  if (roster_->master().is_orphaned()) return;
  signatures_.Close();
  roster_->Close();
}

}  // namespace headrace
