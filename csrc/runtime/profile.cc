#include "runtime/profile.h"

#include <algorithm>
#include <atomic>

#include "base/fork.h"

namespace headrace {
namespace {

constexpr size_t kMostTimings = 20'000;

constinit std::atomic<Profile*> active = nullptr;

}  // namespace

void Profile::Start() {
  static auto* const kProfile = new Profile;  // never destroyed: runs may outlast main
  active.store(kProfile, std::memory_order_release);
}

Profile* Profile::Active() { return active.load(std::memory_order_acquire); }

void Profile::Add(std::span<const RunReport::NodeTiming> timings, size_t arena_bytes) {
  const ForkSafeLock lock(mutex_);
  findings_.largest_arena = std::max(findings_.largest_arena, arena_bytes);
  for (const RunReport::NodeTiming& timing : timings) {
    Total& total = findings_.totals[{timing.op, timing.origin}];
    total = {total.calls + 1, total.nanos + timing.duration_nanos};
    if (findings_.latest.size() == kMostTimings) findings_.latest.pop_front();
    findings_.latest.push_back(timing);
  }
}

Profile::Findings Profile::Read() {
  const ForkSafeLock lock(mutex_);
  return findings_;
}

}  // namespace headrace
