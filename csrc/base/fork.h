// Keeps state that threads share usable in the child of a fork, where only one of them lives on.
#pragma once

#include <cstdint>
#include <mutex>

namespace headrace {

// How many forks lie between the process that loaded the engine and this one.
uint64_t ForkDepth();

// A fork waits until each DeferForks has had its AllowForks. They nest. Nothing between them may
// run the host's code, since the thread that forks may hold the host's own lock.
void DeferForks();
void AllowForks();

class ForkGuard {
 public:
  ForkGuard() { DeferForks(); }
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard() { AllowForks(); }
};

// A lock that no child inherits.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex) : lock_(mutex) {}

 private:
  ForkGuard guard_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace headrace
