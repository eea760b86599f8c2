#include "runtime/distributed/stage_threads.h"

#include <chrono>
#include <thread>
#include <utility>

namespace headrace {

void StageThreads::Start(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  const bool has_thread = idle_ > jobs_.size();
  if (has_thread) jobs_.push_back(std::exchange(job, nullptr));
  lock.unlock();
  if (has_thread) return changed_.notify_one();
  std::thread(&StageThreads::Work, shared_from_this(), std::move(job)).detach();
}

void StageThreads::Stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

void StageThreads::Work(std::function<void()> job) {
  constexpr auto kMostIdleTime = std::chrono::seconds(10);
  while (true) {
    std::exchange(job, nullptr)();
    std::unique_lock lock(mutex_);
    ++idle_;
    changed_.wait_for(lock, kMostIdleTime, [this] { return stopped_ || !jobs_.empty(); });
    --idle_;
    if (jobs_.empty()) return;
    job = std::move(jobs_.front());
    jobs_.pop_front();
  }
}

}  // namespace headrace
