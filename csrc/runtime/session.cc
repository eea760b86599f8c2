#include "runtime/session.h"

#include <algorithm>

#include "base/fork.h"
#include "compiler/compile.h"
#include "compiler/passes.h"
#include "runtime/executor.h"
#include "runtime/explain.h"
#include "runtime/functions.h"
#include "runtime/local_devices.h"
#include "runtime/local_partial_run.h"
#include "runtime/numerics.h"
#include "runtime/placement_log.h"
#include "runtime/prepared_run.h"
#include "runtime/prologue.h"
#include "runtime/settings.h"
#include "runtime/signature_cache.h"
#include "runtime/uninitialized.h"

namespace headrace {

struct Session::State : Executor {
  State(std::shared_ptr<Graph> shared_graph, SessionOptions session_options)
      : Executor(ThreadCount(session_options.intra_op_threads),
                 ThreadCount(session_options.inter_op_threads), OptimizationFromEnvironment()),
        graph(std::move(shared_graph)),
        options(std::move(session_options)),
        local(LocalTask(), options),
        devices(local.Instantiate(LocalTask(), pool, resources)) {}

  static DeviceName LocalTask() { return {"localhost", 0, 0}; }

  Program CompileSignature(const Signature& signature, bool partial, Caller* caller = nullptr) {
    CompileOptions compile{devices, options.allow_soft_placement, optimization, partial};
    compile.caller = caller;
    if (options.log_device_placement)
      compile.on_placed = [this](const Node& node, const Device& device) {
        log.Note(node, device);
      };
    return Compile(*graph, signature, compile);
  }

  std::shared_ptr<PreparedRun> PrepareAnew(uint64_t owner, const Signature& signature,
                                           RunControl& control) {
    const auto wrap = [&](const Signature& wrapped, Program program,
                          std::unique_ptr<PreparedRun> prologue = nullptr) {
      const ForkGuard guard;
      const auto lock = graph->Lock();
      return std::make_unique<PreparedRun>(owner, wrapped, std::move(program), optimization,
                                           std::move(prologue));
    };
    RunCaller caller(control);
    Program whole = CompileSignature(signature, false, &caller);
    const Signature first{signature.feeds, FindPrologue(*graph, signature, whole), {}};
    if (first.fetches.empty()) return wrap(signature, std::move(whole));
    Signature rest = signature;
    rest.feeds.insert(rest.feeds.end(), first.fetches.begin(), first.fetches.end());
    return wrap(signature, CompileSignature(rest, false, &caller),
                wrap(first, CompileSignature(first, false, &caller)));
  }

  void CheckFeeds(const PreparedRun& run, std::span<const Tensor> feeds) const {
    const ForkGuard guard;
    const auto lock = graph->Lock();
    for (size_t i = 0; i < feeds.size(); ++i)
      CheckFedNumerics(*run.feeds()[i].node->info(), feeds[i]);
  }

  const std::shared_ptr<Graph> graph;
  const SessionOptions options;
  const LocalDevices local;
  ResourceStore resources;
  const std::vector<Device> devices;
  PlacementLog log;
  SignatureCache signatures;
};

Session::Session(std::shared_ptr<Graph> graph, const SessionOptions& options)
    : AbstractSession(graph, options.timeout_ms),
      state_(std::make_shared<State>(std::move(graph), options)) {
  if (!options.cluster_def.empty())
    throw InvalidArgument("A session with a cluster_def needs one of its servers as the target");
  FunctionRunner::Install(MakeFunctionRunner(state_, state_->devices.front()), state_->resources);
  if (options.log_device_placement) PlacementLog::ListDevices(state_->devices);
}

Session::~Session() { Close(); }

std::vector<DeviceDescription> Session::ListDevices() { return state_->local.descriptions(); }

std::shared_ptr<PreparedSignature> Session::Prepare(const Signature& signature,
                                                    const RunOptions& options) {
  return state_->signatures.FindOrAdd(signature, [&] {
    CheckRunnable(signature);
    RunControl control(closed(), options, timeout_ms(), nullptr);
    return state_->PrepareAnew(id(), signature, control);
  });
}

void Session::Run(PreparedSignature& prepared, std::span<const Tensor> feeds,
                  std::span<Tensor> fetches, const RunOptions& options, RunReport* report) {
  State& state = *state_;
  CheckRunnable(prepared, feeds, fetches.size());
  auto& run = static_cast<PreparedRun&>(prepared);
  RunControl control(closed(), options, timeout_ms(), report);
  if (state.optimization == Optimization::kCheckNumerics) state.CheckFeeds(run, feeds);
  try {
    state.Replay(run, feeds, fetches, control, options.report_partitions ? report : nullptr);
  } catch (const Error& error) {
    const std::shared_ptr<const Program> program = run.program();
    if (error.code() != Code::kFailedPrecondition || !program) throw;
    const ForkGuard guard;
    throw WithAllUninitialized(error, *program, *state.graph);
  }
}

std::string Session::Explain(const Signature& signature, std::span<const Tensor> feeds) {
  CheckRunnable(signature);
  const auto plan =
      MakePlan(state_->CompileSignature(signature, false), feeds, state_->optimization);
  const ForkGuard guard;
  const auto lock = graph().Lock();
  return headrace::Explain(*plan, Prune(signature));
}

std::shared_ptr<PartialRun> Session::StartPartialRun(const Signature& signature) {
  CheckRunnable(signature);
  auto plan = MakePlan(state_->CompileSignature(signature, true), {}, state_->optimization);
  return std::make_shared<LocalPartialRun>(id(), signature, std::move(plan), state_);
}

void Session::Close() {
  closed().Cancel();
  state_->closed.Cancel();
  state_->signatures.Close();
  state_->resources.Clear();
  state_->arenas.Clear();
  state_->local.Trim();
}

}  // namespace headrace
