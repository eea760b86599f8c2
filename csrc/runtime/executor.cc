#include "runtime/executor.h"

#include <vector>

#include "runtime/execution.h"
#include "runtime/partition_report.h"
#include "runtime/segment_runner.h"

namespace headrace {
namespace {

// Gives a workspace and its arena back, however the run ends.
class Lease {
 public:
  Lease(PreparedRun& prepared, std::span<const Tensor> feeds, Caller& caller, ArenaPool& arenas)
      : prepared_(prepared), arenas_(arenas), workspace_(prepared.Acquire(feeds, caller)) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    try {
      workspace_->End(arenas_);
      prepared_.Release(std::move(workspace_));
    } catch (const std::bad_alloc&) {
      workspace_.reset();  // the next run makes another
    }
  }

  Workspace& workspace() const { return *workspace_; }

 private:
  PreparedRun& prepared_;
  ArenaPool& arenas_;
  std::unique_ptr<Workspace> workspace_;
};

void RunPlan(Executor& executor, PreparedRun& prepared, std::span<const Tensor> feeds,
             std::span<Tensor> fetches, RunControl& control, RunReport* partitions) {
  RunCaller caller(control);
  const Lease lease(prepared, feeds, caller, executor.arenas);
  Workspace& workspace = lease.workspace();
  const Plan& plan = workspace.plan();
  workspace.Begin(feeds, fetches, executor.arenas);
  if (plan.segments.size() == 1 && !plan.may_wait) {
    SegmentRunner(workspace, 0, executor.pool).Resume(control);
  } else if (!plan.steps.empty()) {
    Execution(workspace, executor.pool).Drive(control, [] { return false; });
  }
  if (!plan.gpus.empty()) workspace.FinishGpus();
  workspace.CollectFetches(fetches);
  if (partitions != nullptr) partitions->partitions = DescribePartitions(plan.program);
}

}  // namespace

void Executor::Replay(PreparedRun& prepared, std::span<const Tensor> feeds,
                      std::span<Tensor> fetches, RunControl& control, RunReport* partitions) {
  PreparedRun* const prologue = prepared.prologue();
  if (prologue == nullptr) return RunPlan(*this, prepared, feeds, fetches, control, partitions);
  std::vector<Tensor> all_feeds(feeds.begin(), feeds.end());
  all_feeds.resize(feeds.size() + prologue->num_fetches());
  RunPlan(*this, *prologue, feeds, std::span(all_feeds).subspan(feeds.size()), control, nullptr);
  RunPlan(*this, prepared, all_feeds, fetches, control, partitions);
}

}  // namespace headrace
