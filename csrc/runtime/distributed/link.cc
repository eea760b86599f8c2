#include "runtime/distributed/link.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace headrace {

Link::Link(Kind kind, std::string address, std::weak_ptr<LinkListener> listener, size_t most_bytes)
    : kind_(kind),
      address_(std::move(address)),
      listener_(std::move(listener)),
      most_bytes_(most_bytes),
      reader_(most_bytes) {}

// NOLINTBEGIN(misc-no-recursion): on the loopback, a question leads to its answer.
void Link::Send(Message message) {
  if (kind_ == Kind::kLoopback) return Deliver(std::move(message));
  std::vector<Tensor> pieces = EncodeMessage(message, most_bytes_);
  {
    const std::scoped_lock lock(mutex_);
    if (fault_) return;
    for (Tensor& piece : pieces) output_bytes_ += output_.emplace_back(std::move(piece)).bytes();
  }
  changed_.notify_one();
}

void Link::Deliver(Message message) {
  std::unique_lock lock(mutex_);
  if (fault_) return;
  const uint64_t ticket = message.ticket;
  if (message.kind == Message::Kind::kAnswer) {
    if (auto question = questions_.extract(ticket)) question.mapped().set_value(std::move(message));
    return;
  }
  lock.unlock();
  try {
    if (const auto listener = listener_.lock()) listener->OnMessage(shared_from_this(), message);
  } catch (...) {
    if (ticket == 0) throw;
    Send({.ticket = ticket, .error = CurrentError()});
  }
}
// NOLINTEND(misc-no-recursion)

std::future<Message> Link::Ask(Message question) {
  std::promise<Message> promise;
  std::future<Message> answer = promise.get_future();
  std::unique_lock lock(mutex_);
  if (fault_) {
    promise.set_value({.error = fault_});
    return answer;
  }
  const uint64_t ticket = question.ticket = ++last_ticket_;
  questions_.emplace(ticket, std::move(promise));
  lock.unlock();
  try {
    Send(std::move(question));
  } catch (...) {
    Deliver({.ticket = ticket, .error = CurrentError()});
  }
  return answer;
}

void Link::Close(const Error& fault) {
  {
    const std::scoped_lock lock(mutex_);
    if (fault_) return;
    fault_ = fault;
    for (auto& [ticket, question] : std::exchange(questions_, {}))
      question.set_value({.error = fault});
  }
  changed_.notify_all();
  if (const auto listener = listener_.lock()) listener->OnClosed(*this, fault);
}

std::optional<Error> Link::fault() {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

size_t Link::WaitForOutput() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return fault_ || output_bytes_ > 0; });
  if (fault_) output_.clear();
  return fault_ ? output_bytes_ = 0 : output_bytes_;
}

void Link::TakeOutput(std::span<char> bytes) {
  const std::scoped_lock lock(mutex_);
  if (bytes.size() > output_bytes_) throw OutOfRange("The link has less output than is asked for");
  output_bytes_ -= bytes.size();
  while (!bytes.empty()) {
    const Tensor& piece = output_.front();
    const size_t count = std::min(bytes.size(), piece.bytes() - taken_);
    std::memcpy(bytes.data(), piece.data<char>() + taken_, count);
    bytes = bytes.subspan(count);
    taken_ += count;
    if (taken_ < piece.bytes()) break;
    output_.pop_front();
    taken_ = 0;
  }
}

void Link::PutInput(std::string_view bytes) {
  if (fault()) return;
  try {
    reader_.Read(bytes, [this](Message message) { Deliver(std::move(message)); });
  } catch (...) {
    Close(CurrentError());
  }
}

}  // namespace headrace
