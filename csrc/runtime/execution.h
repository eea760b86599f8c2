#pragma once

#include <memory>

#include "base/function_ref.h"
#include "base/thread_pool.h"
#include "devices/rendezvous.h"
#include "runtime/run_control.h"
#include "runtime/workspace.h"

namespace headrace {

// One run of a plan whose segments may wait, or run side by side. The caller's thread runs any
// segment that is ready, and the pool's threads help when there are more. A segment that waits
// holds no thread, so one thread is always enough.
class Execution {
 public:
  Execution(Workspace& workspace, ThreadPool& pool);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  // Abandons the kernels that are still waiting.
  ~Execution();

  Rendezvous& rendezvous();

  // Returns when every segment has finished, or when none can go on and `enough` says so. Whether
  // it returns or throws, no step is running by then, and none starts until the next call. After
  // it has thrown, it throws the same again.
  void Drive(RunControl& control, FunctionRef<bool()> enough);

 private:
  // Wakers and offered tasks may outlive the run, and keep this alive.
  class Scheduler;

  std::shared_ptr<Scheduler> scheduler_;
};

}  // namespace headrace
