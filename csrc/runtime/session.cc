#include "runtime/session.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <optional>
#include <unordered_set>

#include "base/fork.h"
#include "compiler/compile.h"
#include "runtime/executor.h"
#include "runtime/functions.h"
#include "runtime/partial_run.h"
#include "runtime/prepared_run.h"
#include "runtime/prologue.h"

namespace headrace {
namespace {

constexpr int kMostDevices = 1024;
constexpr int kMostThreads = 1024;
constexpr size_t kMostSignatures = 128;

int ThreadCount(int asked) {
  return asked == 0 ? ThreadPool::AvailableCores() : std::clamp(asked, 1, kMostThreads);
}

int CpuCount(const SessionOptions& options) {
  const auto asked = options.device_count.find(std::string(kCpu));
  const int count = asked == options.device_count.end() ? 1 : asked->second;
  if (count < 1) throw NotFound("No CPU devices are available in this process");
  if (count > kMostDevices)
    throw InvalidArgument("device_count asks for more than ", kMostDevices, " CPUs");
  return count;
}

Optimization OptimizationFromEnvironment() {
  const char* setting =
      std::getenv("HEADRACE_OPTIMIZE");  // NOLINT(concurrency-mt-unsafe): only read
  const std::string_view text = setting != nullptr ? setting : "";
  if (text == "0") return Optimization::kNone;
  if (text == "1") return Optimization::kExact;
  if (text == "2" || text.empty()) return Optimization::kAll;
  throw InvalidArgument("HEADRACE_OPTIMIZE must be 0, 1 or 2, but is '", text, "'");
}

void Log(const std::string& line) {
  (void)std::fputs((line + '\n').c_str(), stdout);
  (void)std::fflush(stdout);
}

}  // namespace

struct Session::State : Executor {
  State(std::shared_ptr<Graph> shared_graph, SessionOptions session_options)
      : Executor(ThreadCount(session_options.intra_op_threads),
                 ThreadCount(session_options.inter_op_threads), OptimizationFromEnvironment()),
        graph(std::move(shared_graph)),
        options(std::move(session_options)) {
    for (int i = 0, count = CpuCount(options); i < count; ++i) {
      devices.emplace_back(DeviceName{"localhost", 0, 0, std::string(kCpu), i}, pool, resources);
    }
  }

  void CheckOpen() const {
    if (closed.requested()) throw Cancelled("Session has been closed.");
  }

  void CheckOwned(const Signature& signature) const {
    const auto check = [&](Node* node) {
      if (node == nullptr || &node->graph() != graph.get()) {
        throw InvalidArgument("A feed, fetch or target is not part of the session's graph");
      }
      return node;
    };
    for (const Output& feed : signature.feeds) check(feed.node)->output(feed.index);
    for (const Output& fetch : signature.fetches) check(fetch.node)->output(fetch.index);
    std::ranges::for_each(signature.targets, check);
  }

  Program CompileSignature(const Signature& signature, bool partial) {
    CheckOpen();
    CheckOwned(signature);
    CompileOptions compile{devices, options.allow_soft_placement, optimization, partial};
    if (options.log_device_placement) {
      compile.on_placed = [this](const Node& node, const Device& device) {
        if (logged.insert(&node).second)
          Log(StrCat(node.name(), ": (", node.type(), "): ", device.name()));
      };
    }
    return Compile(*graph, signature, compile);
  }

  std::unique_ptr<PreparedRun> Wrap(const Signature& signature, Program program,
                                    std::unique_ptr<PreparedRun> prologue = nullptr) {
    const ForkGuard guard;
    const auto lock = graph->Lock();
    return std::make_unique<PreparedRun>(this, signature, std::move(program), optimization,
                                         std::move(prologue));
  }

  std::unique_ptr<PreparedRun> PrepareAnew(const Signature& signature) {
    Program whole = CompileSignature(signature, false);
    const Signature first{signature.feeds, FindPrologue(*graph, signature, whole), {}};
    if (first.fetches.empty()) return Wrap(signature, std::move(whole));
    Signature rest = signature;
    rest.feeds.insert(rest.feeds.end(), first.fetches.begin(), first.fetches.end());
    return Wrap(signature, CompileSignature(rest, false),
                Wrap(first, CompileSignature(first, false)));
  }

  const std::shared_ptr<Graph> graph;
  const SessionOptions options;
  ResourceStore resources;
  std::vector<Device> devices;
  std::unordered_set<const Node*> logged;  // guarded by the graph's lock

  std::mutex mutex;
  std::list<std::pair<Signature, std::shared_ptr<PreparedRun>>> recent;  // the latest is first
  std::vector<std::weak_ptr<PreparedRun>> prepared;                      // callers may hold others
};

Session::Session(std::shared_ptr<Graph> graph, const SessionOptions& options)
    : state_(std::make_shared<State>(std::move(graph), options)) {
  FunctionRunner::Install(MakeFunctionRunner(state_, devices().front()), state_->resources);
  if (!options.log_device_placement) return;
  Log("Device mapping:");
  for (const Device& device : state_->devices)
    Log(StrCat(device.name(), " -> device: ", device.type()));
}

Session::~Session() { Close(); }

const std::vector<Device>& Session::devices() const { return state_->devices; }

std::shared_ptr<PreparedRun> Session::Prepare(const Signature& signature) {
  State& state = *state_;
  decltype(state.recent) dropped;  // after the lock, since a plan may hold the host's functions
  std::optional<ForkSafeLock> lock(std::in_place, state.mutex);
  const auto found = std::ranges::find(
      state.recent, signature, [](const auto& entry) -> const Signature& { return entry.first; });
  if (found != state.recent.end()) {
    state.recent.splice(state.recent.begin(), state.recent, found);
    return found->second;
  }
  lock.reset();
  std::shared_ptr<PreparedRun> prepared = state.PrepareAnew(signature);
  lock.emplace(state.mutex);
  state.CheckOpen();
  state.recent.emplace_front(signature, prepared);
  if (state.recent.size() > kMostSignatures)
    dropped.splice(dropped.end(), state.recent, std::prev(state.recent.end()));
  std::erase_if(state.prepared, [](const auto& weak) { return weak.expired(); });
  state.prepared.push_back(prepared);
  return prepared;
}

void Session::Run(PreparedRun& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
                  const RunOptions& options, RunReport* report) {
  State& state = *state_;
  state.CheckOpen();
  if (prepared.owner() != &state) throw InvalidArgument("The run was prepared by another session");
  prepared.CheckArguments(feeds, fetches.size());
  RunControl control(state.closed, options, state.options.timeout_ms, report);
  state.Replay(prepared, feeds, fetches, control, options.report_partitions ? report : nullptr);
}

std::shared_ptr<PartialRun> Session::StartPartialRun(const Signature& signature) {
  auto plan = MakePlan(state_->CompileSignature(signature, true), {}, state_->optimization);
  return std::make_shared<PartialRun>(state_, signature, std::move(plan), state_->pool);
}

void Session::ContinuePartialRun(PartialRun& run, const Signature& part,
                                 std::span<const Tensor> feeds, std::span<Tensor> fetches,
                                 const RunOptions& options) {
  State& state = *state_;
  state.CheckOpen();
  state.CheckOwned(part);
  if (run.owner() != &state)
    throw InvalidArgument("The partial run was started by another session");
  RunControl control(state.closed, options, state.options.timeout_ms, nullptr);
  run.Continue(*state.graph, part, feeds, fetches, control);
}

void Session::Close() {
  State& state = *state_;
  state.closed.Cancel();
  decltype(state.recent) recent;
  decltype(state.prepared) all;
  {
    const ForkSafeLock lock(state.mutex);
    recent.swap(state.recent);
    all.swap(state.prepared);
  }
  for (const std::weak_ptr<PreparedRun>& weak : all) {
    if (const std::shared_ptr<PreparedRun> prepared = weak.lock()) prepared->Discard();
  }
  state.resources.Clear();
  state.arenas.Clear();
}

}  // namespace headrace
