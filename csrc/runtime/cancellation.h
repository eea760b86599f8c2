#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

namespace headrace {

// A request, from any thread, that runs stop. It cannot be taken back.
class Cancellation {
 public:
  void Cancel();
  bool requested() const { return requested_.load(std::memory_order_relaxed); }

  // While it lives, Cancel calls `wake`, so that a waiting run notices.
  class Subscription {
   public:
    Subscription(Cancellation& source, std::function<void()> wake);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Cancellation& source_;
    std::list<std::function<void()>>::iterator entry_;
  };

 private:
  std::atomic<bool> requested_ = false;
  std::mutex mutex_;
  std::list<std::function<void()>> subscribers_;
};

}  // namespace headrace
