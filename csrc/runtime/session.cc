#include "runtime/session.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <optional>
#include <unordered_set>

#include "base/fork.h"
#include "compiler/compile.h"
#include "compiler/passes.h"
#include "runtime/executor.h"
#include "runtime/explain.h"
#include "runtime/functions.h"
#include "runtime/numerics.h"
#include "runtime/partial_run.h"
#include "runtime/prepared_run.h"
#include "runtime/prologue.h"
#include "runtime/uninitialized.h"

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

// The value of an environment variable that must be one of the digits up to `most`.
int Setting(const char* name, int most, int fallback) {
  const char* setting = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only read
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return fallback;
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '0' + most) return text[0] - '0';
  throw InvalidArgument(name, " must be ", most == 1 ? "0 or 1" : "0, 1 or 2", ", but is '", text,
                        "'");
}

Optimization OptimizationFromEnvironment() {
  using enum Optimization;
  const Optimization asked = std::array{kNone, kExact, kAll}[Setting("HEADRACE_OPTIMIZE", 2, 2)];
  if (Setting("HEADRACE_CHECK_NUMERICS", 1, 0) == 1) return kCheckNumerics;
  // A group of rows could not tell which of its members took the time.
  return Profile::Active() != nullptr ? std::min(asked, kExact) : asked;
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

  Program CompileSignature(const Signature& signature, bool partial, Caller* caller = nullptr) {
    CheckOpen();
    CheckOwned(signature);
    CompileOptions compile{devices, options.allow_soft_placement, optimization, partial};
    compile.caller = caller;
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

  std::unique_ptr<PreparedRun> PrepareAnew(const Signature& signature, const RunOptions& limits) {
    RunControl control(closed, limits, options.timeout_ms, nullptr);
    RunCaller caller(control);
    Program whole = CompileSignature(signature, false, &caller);
    const Signature first{signature.feeds, FindPrologue(*graph, signature, whole), {}};
    if (first.fetches.empty()) return Wrap(signature, std::move(whole));
    Signature rest = signature;
    rest.feeds.insert(rest.feeds.end(), first.fetches.begin(), first.fetches.end());
    return Wrap(signature, CompileSignature(rest, false, &caller),
                Wrap(first, CompileSignature(first, false, &caller)));
  }

  void CheckFeeds(const PreparedRun& run, std::span<const Tensor> feeds) const {
    const ForkGuard guard;
    const auto lock = graph->Lock();
    for (size_t i = 0; i < feeds.size(); ++i)
      CheckFedNumerics(*run.feeds()[i].node->info(), feeds[i]);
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

std::shared_ptr<PreparedRun> Session::Prepare(const Signature& signature,
                                              const RunOptions& options) {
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
  std::shared_ptr<PreparedRun> prepared = state.PrepareAnew(signature, options);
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
  if (state.optimization == Optimization::kCheckNumerics) state.CheckFeeds(prepared, feeds);
  try {
    state.Replay(prepared, feeds, fetches, control, options.report_partitions ? report : nullptr);
  } catch (const Error& error) {
    const std::shared_ptr<const Program> program = prepared.program();
    if (error.code() != Code::kFailedPrecondition || !program) throw;
    const ForkGuard guard;
    throw WithAllUninitialized(error, *program, *state.graph);
  }
}

std::string Session::Explain(const Signature& signature, std::span<const Tensor> feeds) {
  const auto plan =
      MakePlan(state_->CompileSignature(signature, false), feeds, state_->optimization);
  const ForkGuard guard;
  const auto lock = state_->graph->Lock();
  return headrace::Explain(*plan, Prune(signature));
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
