#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "runtime/distributed/message.h"

namespace headrace {

class Link;

// It is called under no lock.
class LinkListener {
 public:
  // An error that it throws answers the message if that is a question, and else closes the link.
  virtual void OnMessage(const std::shared_ptr<Link>& link, const Message& message) = 0;
  virtual void OnClosed(const Link& link, const Error& fault) = 0;

 protected:
  ~LinkListener() = default;
};

// A connection between two servers, over which either sends messages. They arrive in order, unless
// it closes, which it does for good. The engine owns no socket: the host moves the bytes. Safe to
// share between threads.
class Link : public std::enable_shared_from_this<Link> {
 public:
  enum class Kind : uint8_t {
    kDialed,
    kAccepted,
    kLoopback,  // from a server to itself, which hands each message over as it is
  };

  Link(Kind kind, std::string address, std::weak_ptr<LinkListener> listener, size_t most_bytes);

  Kind kind() const { return kind_; }
  const std::string& address() const { return address_; }

  // Never waits. Throws if the message cannot be encoded, and drops it if the link is closed.
  void Send(Message message);
  // If the link closes first, the answer has that fault as its error.
  std::future<Message> Ask(Message question);
  void Close(const Error& fault);
  // Why it is closed, if it is.
  std::optional<Error> fault();

  // For the host, from one thread for each direction. WaitForOutput returns how many bytes there
  // are to take, or zero once the link is closed. Damaged input closes it.
  size_t WaitForOutput();
  void TakeOutput(std::span<char> bytes);
  void PutInput(std::string_view bytes);

 private:
  void Deliver(Message message);

  const Kind kind_;
  const std::string address_;
  const std::weak_ptr<LinkListener> listener_;
  const size_t most_bytes_;
  MessageReader reader_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Error> fault_;
  std::deque<Tensor> output_;
  size_t taken_ = 0;  // of its first piece
  size_t output_bytes_ = 0;
  uint64_t last_ticket_ = 0;
  std::unordered_map<uint64_t, std::promise<Message>> questions_;
};

}  // namespace headrace
