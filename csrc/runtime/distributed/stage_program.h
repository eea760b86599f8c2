#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "runtime/distributed/partition.h"
#include "runtime/distributed/worker_session.h"

namespace headrace {

// A stage, compiled for the devices of its worker. Safe to share between threads.
class StageProgram {
 public:
  // Throws if the stage's edges do not fit its program.
  StageProgram(RoutedStage stage, const WorkerSession& session);

  const RoutedStage& edges() const { return edges_; }
  // Whether a run on these feeds should be too short to be worth handing to another thread.
  bool IsBrief(std::span<const Tensor> feeds) const;
  // Any of the feeds and of the results may be absent.
  std::vector<Tensor> Run(std::span<const Tensor> feeds, RunControl& control,
                          RunReport* partitions);

 private:
  Program Compile(const WorkerSession& session);

  RoutedStage edges_;
  Executor& executor_;
  std::vector<DType> feed_types_;
  bool is_bounded_ = false;                // its shapes alone decide how long it takes
  std::atomic<int64_t> brief_up_to_ = -1;  // elements in its feeds
  PreparedRun prepared_;
};

}  // namespace headrace
