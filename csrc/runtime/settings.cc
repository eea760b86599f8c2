#include "runtime/settings.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "runtime/profile.h"

namespace headrace {
namespace {

constexpr int kMostDevices = 1024;
constexpr int kMostThreads = 1024;

int CpuCount(const SessionOptions& options) {
  const auto asked = options.device_count.find(std::string(kCpu));
  const int count = asked == options.device_count.end() ? 1 : asked->second;
  if (count < 1) throw NotFound("No CPU devices are available in this process");
  if (count > kMostDevices)
    throw InvalidArgument("device_count asks for more than ", kMostDevices, " CPUs");
  return count;
}

// The value of an environment variable that must be one of the digits up to `most`.
int Setting(const char* name, int most, int fallback) {
  const char* setting = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only read
  const std::string_view text = setting != nullptr ? setting : "";
  if (text.empty()) return fallback;
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '0' + most) return text[0] - '0';
  throw InvalidArgument(name, " must be ", most == 1 ? "0 or 1" : "0, 1 or 2", ", but is '", text,
                        "'");
}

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

std::vector<DeviceDescription> DescribeDevices(const DeviceName& task,
                                               const SessionOptions& options) {
  const int64_t host_memory = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  const uint64_t incarnation = RandomId();
  std::vector<DeviceDescription> devices;
  for (int i = 0, count = CpuCount(options); i < count; ++i) {
    const DeviceName name{task.job, task.replica, task.task, std::string(kCpu), i};
    devices.push_back({name.ToString(), *name.type, host_memory, incarnation + i});
  }
  return devices;
}

uint64_t RandomId() {
  std::random_device random;
  return std::uniform_int_distribution<uint64_t>(1)(random);
}

}  // namespace headrace
