#pragma once

#include <memory>
#include <vector>

#include "runtime/distributed/network.h"
#include "runtime/distributed/stage_threads.h"
#include "runtime/executor.h"

namespace headrace {

// What a worker holds for one session of one master. It does not change once it is made.
struct WorkerSession {
  std::shared_ptr<Link> master;
  std::shared_ptr<Network> network;
  std::shared_ptr<Executor> executor;
  std::shared_ptr<StageThreads> threads;
  std::unique_ptr<ResourceStore> resources;
  std::vector<Device> devices;
};

}  // namespace headrace
