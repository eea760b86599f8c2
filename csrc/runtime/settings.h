// What a session or a server makes of its options and of the environment.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/compile.h"
#include "devices/device_name.h"
#include "runtime/options.h"

namespace headrace {

int ThreadCount(int asked);
Optimization OptimizationFromEnvironment();
// The devices that this process offers as `task`. The first is a CPU.
std::vector<DeviceDescription> DescribeDevices(const DeviceName& task,
                                               const SessionOptions& options);
// Never zero, and as good as unique among all processes.
uint64_t RandomId();

}  // namespace headrace
