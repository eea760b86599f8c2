#include "runtime/distributed/network.h"

#include <utility>

#include "runtime/distributed/errors.h"

namespace headrace {
namespace {

Error Stopped() { return Unavailable("The server has been stopped"); }

}  // namespace

Network::Network(std::weak_ptr<LinkListener> listener, size_t most_message_bytes)
    : listener_(std::move(listener)), most_message_bytes_(most_message_bytes) {
  loopback_ = Add(Link::Kind::kLoopback, "");
}

std::shared_ptr<Link> Network::Add(Link::Kind kind, const std::string& address) {
  if (stopped_) throw Stopped();
  auto link = std::make_shared<Link>(kind, address, listener_, most_message_bytes_);
  std::erase_if(links_, [](const auto& weak) { return weak.expired(); });
  links_.push_back(link);
  return link;
}

std::shared_ptr<Link> Network::LinkTo(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Link>& link = dialed_[address];
  if (link == nullptr || link->fault()) {
    link = to_dial_.emplace_back(Add(Link::Kind::kDialed, address));
    changed_.notify_one();
  }
  return link;
}

std::shared_ptr<Link> Network::Accept(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  return Add(Link::Kind::kAccepted, address);
}

std::shared_ptr<Link> Network::NextToDial() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return stopped_ || !to_dial_.empty(); });
  if (stopped_) return nullptr;
  std::shared_ptr<Link> link = std::move(to_dial_.front());
  to_dial_.pop_front();
  return link;
}

void Network::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const std::vector<std::weak_ptr<Link>> links = std::exchange(links_, {});
  lock.unlock();
  changed_.notify_all();
  for (const std::weak_ptr<Link>& weak : links) {
    if (const std::shared_ptr<Link> link = weak.lock()) link->Close(Stopped());
  }
}

}  // namespace headrace
