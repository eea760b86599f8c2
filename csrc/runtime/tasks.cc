#include "runtime/tasks.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <utility>
#include <vector>

#include "base/fork.h"

namespace headrace {
namespace {

// What the threads own, since they may outlive their task.
struct Shared {
  Cancellation cancelled;
  std::mutex mutex;
  std::condition_variable thread_ended;
  size_t ended = 0;
};

class Threads final : public Task {
 public:
  Threads(std::shared_ptr<Executor> executor, std::function<void()> wake)
      : executor_(std::move(executor)),
        on_cancel_(shared_->cancelled, std::move(wake)),
        on_close_(executor_->closed, [this] { shared_->cancelled.Cancel(); }) {}
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  ~Threads() override {
    constexpr auto kPatience = std::chrono::seconds(1);
    if (fork_depth_ != ForkDepth()) {
      std::ignore = threads_.release();  // they exist only in the parent
      return;
    }
    shared_->cancelled.Cancel();
    const bool on_own_thread =
        std::ranges::count(*threads_, std::this_thread::get_id(), &std::thread::get_id) > 0;
    std::unique_lock lock(shared_->mutex);
    const bool have_ended = !on_own_thread && shared_->thread_ended.wait_for(lock, kPatience, [&] {
      return shared_->ended == threads_->size();
    });
    lock.unlock();
    for (std::thread& thread : *threads_) have_ended ? thread.join() : thread.detach();
  }

  void Add(std::function<void(Caller&)> body) {
    if (executor_->closed.requested()) throw Cancelled("Session has been closed.");
    threads_->emplace_back([shared = shared_, body = std::move(body)]() mutable {
      const RunOptions options;
      RunControl control(shared->cancelled, options, 0, nullptr);
      RunCaller caller(control);
      body(caller);
      body = nullptr;  // which may take long too
      const std::scoped_lock lock(shared->mutex);
      ++shared->ended;
      shared->thread_ended.notify_one();
    });
  }

 private:
  const uint64_t fork_depth_ = ForkDepth();
  const std::shared_ptr<Executor> executor_;
  const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  const Cancellation::Subscription on_cancel_;
  const Cancellation::Subscription on_close_;
  std::unique_ptr<std::vector<std::thread>> threads_ = std::make_unique<std::vector<std::thread>>();
};

}  // namespace

std::unique_ptr<Task> StartTask(std::shared_ptr<Executor> executor, int64_t threads,
                                const std::function<void(Caller&)>& body,
                                std::function<void()> wake) {
  auto task = std::make_unique<Threads>(std::move(executor), std::move(wake));
  for (int64_t i = 0; i < threads; ++i) task->Add(body);
  return task;
}

}  // namespace headrace
