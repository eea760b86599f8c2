#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/function_ref.h"
#include "runtime/distributed/cluster.h"
#include "runtime/distributed/partition_runner.h"
#include "runtime/local_devices.h"

namespace headrace {

// A task's devices and state, which masters run partitions on. What a master has left here goes
// when its link closes, but for the variables and whatever has a shared name. Safe to share between
// threads.
class Worker {
 public:
  Worker(const ServerOptions& options, std::shared_ptr<Network> network);

  void OnMessage(const std::shared_ptr<Link>& link, const Message& message);
  void OnClosed(const Link& link, const Error& fault);
  // Call it after the network has stopped.
  void Stop();

 private:
  using SessionPointer = std::shared_ptr<const WorkerSession>;
  struct Registration {
    uint64_t session = 0;
    std::shared_ptr<PartitionRunner> runner;
  };

  void Register(const std::shared_ptr<Link>& link, const Message& question);
  SessionPointer SessionFor(const std::shared_ptr<Link>& link, const Partition& partition,
                            bool is_own);
  std::shared_ptr<PartitionRunner> Find(uint64_t plan);
  void Deregister(uint64_t plan);
  void CloseSessions(FunctionRef<bool(uint64_t, const WorkerSession&)> is_chosen);
  void Reset(const Message& question);

  const std::shared_ptr<Network> network_;
  const LocalDevices devices_;
  std::shared_ptr<Executor> executor_;
  const std::shared_ptr<StageThreads> threads_ = std::make_shared<StageThreads>();
  const std::shared_ptr<ResourceStore> resources_ = std::make_shared<ResourceStore>();

  std::mutex mutex_;
  std::unordered_map<uint64_t, SessionPointer> sessions_;
  std::unordered_map<uint64_t, Registration> plans_;
};

}  // namespace headrace
