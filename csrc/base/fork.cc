#include "base/fork.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace headrace {
namespace {

constexpr uint64_t kForking = uint64_t{1} << 63;

// The number of deferrals, plus kForking. A fork starts only at zero, so a thread that defers it
// never waits for it, nor does any thread that this one needs.
std::atomic<uint64_t> deferrals = 0;
std::atomic<int> forks_waiting = 0;
std::atomic<uint64_t> depth = 0;

void BeforeFork() {
  ++forks_waiting;
  for (uint64_t none = 0; !deferrals.compare_exchange_weak(none, kForking); none = 0)
    std::this_thread::yield();
  --forks_waiting;
}

void InParent() { deferrals -= kForking; }

void InChild() {
  deferrals = 0;
  forks_waiting = 0;
  ++depth;
}

[[maybe_unused]] const int kRegistered = pthread_atfork(BeforeFork, InParent, InChild);

}  // namespace

uint64_t ForkDepth() { return depth.load(std::memory_order_relaxed); }

void DeferForks() {
  for (uint64_t state = ++deferrals; state >= kForking; state = deferrals)
    std::this_thread::yield();
}

void AllowForks() {
  --deferrals;
  // Or else a loop that does little but take locks would keep a fork waiting.
  while (forks_waiting > 0 && deferrals == 0) std::this_thread::yield();
}

}  // namespace headrace
