#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/distributed/link.h"

namespace headrace {

// The links of one server. Safe to share between threads.
class Network {
 public:
  Network(std::weak_ptr<LinkListener> listener, size_t most_message_bytes);

  const std::shared_ptr<Link>& loopback() const { return loopback_; }
  // The open link to that address, or else a new one, which takes messages while the host dials it.
  std::shared_ptr<Link> LinkTo(const std::string& address);

  // For the host. NextToDial waits for a link that it should connect, and returns null after Stop.
  std::shared_ptr<Link> Accept(const std::string& address);
  std::shared_ptr<Link> NextToDial();

  // Closes every link, now and from now on.
  void Stop();

 private:
  // Needs the lock.
  std::shared_ptr<Link> Add(Link::Kind kind, const std::string& address);

  const std::weak_ptr<LinkListener> listener_;
  const size_t most_message_bytes_;
  std::shared_ptr<Link> loopback_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopped_ = false;
  std::vector<std::weak_ptr<Link>> links_;
  std::unordered_map<std::string, std::shared_ptr<Link>> dialed_;
  std::deque<std::shared_ptr<Link>> to_dial_;
};

}  // namespace headrace
