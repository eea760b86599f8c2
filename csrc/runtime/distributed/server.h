#pragma once

#include <memory>
#include <optional>

#include "runtime/distributed/master_service.h"
#include "runtime/distributed/worker.h"

namespace headrace {

// One task of a cluster: a master and a worker. The host gives it a transport, by moving the bytes
// of its network's links and by passing calls to its service. Safe to share between threads.
class Server final : public LinkListener {
 public:
  static std::shared_ptr<Server> Start(const ServerOptions& options);

  Network& network() const { return *network_; }
  const std::shared_ptr<Master>& master() const { return master_; }
  MasterService& service() { return *service_; }
  // Cancels what is running, and frees the task's state.
  void Stop();

 private:
  void OnMessage(const std::shared_ptr<Link>& link, const Message& message) override;
  void OnClosed(const Link& link, const Error& fault) override;

  std::shared_ptr<Network> network_;
  std::optional<Worker> worker_;
  std::shared_ptr<Master> master_;
  std::optional<MasterService> service_;
};

}  // namespace headrace
