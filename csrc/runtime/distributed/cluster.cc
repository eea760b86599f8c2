#include "runtime/distributed/cluster.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "base/wire.h"

namespace headrace {
namespace {

// clang-format off
namespace server_def { enum Field { kCluster = 1, kJobName = 2, kTaskIndex = 3, kConfig = 4 }; }
namespace cluster_def { enum Field { kJob = 1 }; }
namespace job_def { enum Field { kName = 1, kTasks = 2 }; }
namespace map_entry { enum Field { kKey = 1, kValue = 2 }; }
// clang-format on

using Addresses = std::map<std::pair<std::string, int>, std::string>;

void ReadJob(std::string_view bytes, Addresses& addresses) {
  std::string job;
  std::map<int, std::string> tasks;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == job_def::kName) job = reader.Bytes();
    if (reader.field() != job_def::kTasks) continue;
    int index = 0;
    std::string address;
    for (WireReader entry(reader.Bytes()); entry.Next();) {
      if (entry.field() == map_entry::kKey) index = static_cast<int>(entry.Int());
      if (entry.field() == map_entry::kValue) address = entry.Bytes();
    }
    tasks[index] = address;
  }
  for (const auto& [index, address] : tasks) {
    const DeviceName name{job, 0, index};
    if (DeviceName::Parse(name.ToString()) != name || address.empty())
      throw InvalidArgument("A cluster cannot have ", name.ToString(), " at '", address, "'");
    addresses[{job, index}] = address;
  }
}

}  // namespace

std::vector<ClusterTask> DecodeClusterDef(std::string_view bytes) {
  Addresses addresses;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == cluster_def::kJob) ReadJob(reader.Bytes(), addresses);
  }
  std::vector<ClusterTask> tasks;
  for (const auto& [task, address] : addresses)
    tasks.push_back({{task.first, 0, task.second}, address});
  return tasks;
}

ServerOptions DecodeServerDef(std::string_view bytes) {
  ServerOptions options{.task = {"", 0, 0}};
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case server_def::kCluster: options.cluster = DecodeClusterDef(reader.Bytes()); break;
      case server_def::kJobName: options.task.job = reader.Bytes(); break;
      case server_def::kTaskIndex: options.task.task = static_cast<int>(reader.Int()); break;
      case server_def::kConfig: options.config = reader.Bytes(); break;
      default: break;
    }
  }
  if (std::ranges::count(options.cluster, options.task, &ClusterTask::name) == 0)
    throw InvalidArgument("The cluster has no ", options.task.ToString());
  return options;
}

std::vector<ClusterTask> VisibleTasks(std::span<const ClusterTask> cluster, const DeviceName& own,
                                      std::span<const std::string> filters) {
  std::vector<DeviceName> wanted;
  for (const std::string& filter : filters) wanted.push_back(DeviceName::Parse(filter).Task());
  std::vector<ClusterTask> tasks;
  for (const ClusterTask& task : cluster) {
    const auto matches = [&](const DeviceName& filter) { return filter.Matches(task.name); };
    if (task.name == own) {
      tasks.insert(tasks.begin(), task);
    } else if (wanted.empty() || std::ranges::any_of(wanted, matches)) {
      tasks.push_back(task);
    }
  }
  return tasks;
}

}  // namespace headrace
