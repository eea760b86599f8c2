#pragma once

#include <memory>
#include <vector>

#include "devices/device.h"
#include "runtime/options.h"

namespace headrace {

// The devices that this process offers to a session, or to all those of a server: CPUs, then GPUs.
class LocalDevices {
 public:
  LocalDevices(const DeviceName& task, const SessionOptions& options);

  const std::vector<DeviceDescription>& descriptions() const { return descriptions_; }
  // The same for kernels to run on, under the name of `task`. They refer to one another, so the
  // list can be moved but not copied.
  std::vector<Device> Instantiate(const DeviceName& task, ThreadPool& pool,
                                  ResourceStore& resources, bool calls_host = true) const;
  // Gives back the GPUs' memory that nothing uses.
  void Trim() const;

 private:
  int num_cpus_;
  std::vector<std::shared_ptr<Accelerator>> gpus_;
  std::vector<DeviceDescription> descriptions_;
};

}  // namespace headrace
