#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "devices/kernel.h"

namespace headrace {

// The kernels that wait for a resource to change. A poll joins before it looks at the resource, or
// under the same lock, so that it misses no change.
class Waiters {
 public:
  void Add(KernelContext& k) {
    Waker waker = k.waker();
    const ForkSafeLock lock(mutex_);
    wakers_.push_back(std::move(waker));
  }

  void WakeAll() {
    const ForkSafeLock lock(mutex_);
    for (const Waker& wake : wakers_) wake();
    wakers_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<Waker> wakers_;
};

}  // namespace headrace
