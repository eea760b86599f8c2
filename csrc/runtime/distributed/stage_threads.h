#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace headrace {

// Gives each job a thread at once, however many others wait on queues. A thread that has been idle
// for a while ends. Nobody joins them, since the host's code may hold one up, so a job owns what it
// uses.
class StageThreads : public std::enable_shared_from_this<StageThreads> {
 public:
  // `job` must not throw.
  void Start(std::function<void()> job);
  // Ends the idle threads, and the others once they are idle.
  void Stop();

 private:
  void Work(std::function<void()> job);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  size_t idle_ = 0;
  bool stopped_ = false;
};

}  // namespace headrace
