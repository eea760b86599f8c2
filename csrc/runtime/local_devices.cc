#include "runtime/local_devices.h"

#include <unistd.h>

#include "devices/gpu/offers.h"
#include "devices/kernel_registry.h"
#include "runtime/settings.h"

namespace headrace {
namespace {

constexpr int kMostDevices = 1024;

int Count(const SessionOptions& options, std::string_view type, int fallback) {
  const auto asked = options.device_count.find(std::string(type));
  return asked == options.device_count.end() ? fallback : asked->second;
}

DeviceName Named(const DeviceName& task, std::string_view type, size_t index) {
  return {task.job, task.replica, task.task, std::string(type), static_cast<int>(index)};
}

}  // namespace

LocalDevices::LocalDevices(const DeviceName& task, const SessionOptions& options)
    : num_cpus_(Count(options, kCpu, 1)) {
  if (num_cpus_ < 1) throw NotFound("No CPU devices are available in this process");
  if (num_cpus_ > kMostDevices)
    throw InvalidArgument("device_count asks for more than ", kMostDevices, " CPUs");
  const int64_t host_memory = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  uint64_t incarnation = RandomId();
  for (int i = 0; i < num_cpus_; ++i) {
    descriptions_.push_back(
        {Named(task, kCpu, i).ToString(), std::string(kCpu), host_memory, incarnation++});
  }
  for (gpu::Offer& offer : gpu::ShareOut(options.gpu, Count(options, kGpu, kMostDevices))) {
    descriptions_.push_back({Named(task, kGpu, gpus_.size()).ToString(), std::string(kGpu),
                             offer.memory_bytes, incarnation++, std::move(offer.hardware)});
    gpus_.push_back(std::move(offer.share));
  }
}

std::vector<Device> LocalDevices::Instantiate(const DeviceName& task, ThreadPool& pool,
                                              ResourceStore& resources, bool calls_host) const {
  std::vector<Device> devices;
  devices.reserve(descriptions_.size());
  for (int i = 0; i < num_cpus_; ++i)
    devices.emplace_back(Named(task, kCpu, i), pool, resources, calls_host);
  for (size_t i = 0; i < gpus_.size(); ++i)
    devices.emplace_back(Named(task, kGpu, i), gpus_[i], devices.front());
  return devices;
}

void LocalDevices::Trim() const {
  for (const std::shared_ptr<Accelerator>& gpu : gpus_) gpu->Trim();
}

}  // namespace headrace
