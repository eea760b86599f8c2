#include "runtime/cancellation.h"

#include <utility>

#include "base/fork.h"

namespace headrace {

void Cancellation::Cancel() {
  const ForkSafeLock lock(mutex_);
  requested_ = true;
  for (const std::function<void()>& wake : subscribers_) wake();
}

Cancellation::Subscription::Subscription(Cancellation& source, std::function<void()> wake)
    : source_(source) {
  const ForkSafeLock lock(source.mutex_);
  entry_ = source.subscribers_.insert(source.subscribers_.end(), std::move(wake));
}

Cancellation::Subscription::~Subscription() {
  const ForkSafeLock lock(source_.mutex_);
  source_.subscribers_.erase(entry_);
}

}  // namespace headrace
