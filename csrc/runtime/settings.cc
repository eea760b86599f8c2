#include "runtime/settings.h"

#include <algorithm>
#include <array>
#include <random>

#include "base/environment.h"
#include "runtime/profile.h"

namespace headrace {
namespace {

constexpr int kMostThreads = 1024;

}  // namespace

int ThreadCount(int asked) {
  return asked == 0 ? ThreadPool::AvailableCores() : std::clamp(asked, 1, kMostThreads);
}

Optimization OptimizationFromEnvironment() {
  using enum Optimization;
  const Optimization asked = std::array{kNone, kExact, kAll}[Setting("HEADRACE_OPTIMIZE", 2, 2)];
  if (Setting("HEADRACE_CHECK_NUMERICS", 1, 0) == 1) return kCheckNumerics;
  // A group of rows could not tell which of its members took the time.
  return Profile::Active() != nullptr ? std::min(asked, kExact) : asked;
}

uint64_t RandomId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

}  // namespace headrace
