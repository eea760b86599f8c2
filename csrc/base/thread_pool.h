#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/function_ref.h"

namespace headrace {

// A session's threads. They start on first need, spin briefly between jobs and then park, and are
// started afresh in the child of a fork. Any thread may call any method, a worker included.
class ThreadPool {
 public:
  // One ParallelFor is shared by at most `intra_op` threads, and at most `inter_op - 1` scheduled
  // tasks run at once. Both counts include the caller.
  ThreadPool(int intra_op, int inter_op);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // The processors that this process may use.
  static int AvailableCores();

  int intra_op_threads() const { return intra_op_; }
  int inter_op_threads() const { return inter_op_; }

  // Calls body(item, thread) for each item in [0, count), and returns when all are done. `thread`
  // is below intra_op_threads() and is never shared by two items at once, so it can index scratch
  // memory. `item_nanos`, a rough cost, decides how many threads take part; the caller takes what
  // nobody has claimed, so a busy pool costs no waiting. The first exception is rethrown here.
  // Choose `count` from shapes alone, so that results do not depend on the number of threads.
  void ParallelFor(int64_t count, double item_nanos, FunctionRef<void(int64_t, int)> body);

  // Calls body(begin, end) on blocks that cover [0, count), for work whose result does not depend
  // on where it is cut.
  void ParallelRanges(int64_t count, double item_nanos, FunctionRef<void(int64_t, int64_t)> body);

  // Offers a task, which must not throw, to the workers. It may start late or never, so the caller
  // must be able to do the work itself.
  void Offer(std::function<void()> task);

 private:
  class Workers;

  int intra_op_;
  int inter_op_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace headrace
