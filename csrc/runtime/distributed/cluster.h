// The tasks of a cluster, and a server's place among them.
#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "devices/device_name.h"

namespace headrace {

struct ClusterTask {
  DeviceName name;  // a job, replica 0 and an index
  std::string address;
};

struct ServerOptions {
  std::vector<ClusterTask> cluster;
  DeviceName task;
  std::string config;  // a serialized ConfigProto, which those of its sessions add to

  size_t most_message_bytes = size_t{1} << 31;
  // How long a task that a session has not yet reached may take to come up.
  std::chrono::milliseconds patience = std::chrono::seconds(20);
  // How long a session lasts that is neither used nor attended.
  std::chrono::milliseconds most_idle_time = std::chrono::hours(1);
};

// In the order of their names.
std::vector<ClusterTask> DecodeClusterDef(std::string_view bytes);
// Fills in the first three.
ServerOptions DecodeServerDef(std::string_view bytes);

// `own`, and then the other tasks that match one of the filters, or all if there is none.
std::vector<ClusterTask> VisibleTasks(std::span<const ClusterTask> cluster, const DeviceName& own,
                                      std::span<const std::string> filters);

}  // namespace headrace
