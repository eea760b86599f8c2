#include "runtime/distributed/server.h"

namespace headrace {

std::shared_ptr<Server> Server::Start(const ServerOptions& options) {
  auto server = std::make_shared<Server>();
  server->network_ = std::make_shared<Network>(server, options.most_message_bytes);
  server->worker_.emplace(options, server->network_);
  server->master_ = std::make_shared<Master>(options, server->network_);
  server->service_.emplace(server->master_);
  return server;
}

void Server::Stop() {
  network_->Stop();
  service_->CloseAllSessions();
  worker_->Stop();
}

void Server::OnMessage(const std::shared_ptr<Link>& link, const Message& message) {
  if (message.kind >= Message::Kind::kResult) return master_->OnMessage(*link, message);
  worker_->OnMessage(link, message);
}

void Server::OnClosed(const Link& link, const Error& fault) {
  master_->OnClosed(link, fault);
  worker_->OnClosed(link, fault);
}

}  // namespace headrace
