#pragma once

#include <string>
#include <vector>

namespace headrace::gpu {

// The fields of a GPUOptions message that are more than hints.
struct Options {
  double memory_fraction = 0;  // 0 means no limit but the device's
  bool allow_growth = false;
  std::string visible_devices;  // as in "1,0"; empty means all
  // For each visible GPU, the megabytes of the devices to present it as. None means one, whole.
  std::vector<std::vector<float>> virtual_devices;
  bool use_unified_memory = false;
};

}  // namespace headrace::gpu
