#pragma once

#include <span>

#include "base/thread_pool.h"
#include "runtime/arena_pool.h"
#include "runtime/prepared_run.h"
#include "runtime/run_control.h"

namespace headrace {

// What a session's runs share with the functions that their kernels call.
struct Executor {
  Executor(int intra_op_threads, int inter_op_threads, Optimization level)
      : optimization(level), pool(intra_op_threads, inter_op_threads) {}

  // Runs the plan that fits the feeds, and describes it in `partitions` if that is given.
  void Replay(PreparedRun& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
              RunControl& control, RunReport* partitions = nullptr);

  const Optimization optimization;
  ThreadPool pool;
  ArenaPool arenas;
  Cancellation closed;
};

}  // namespace headrace
