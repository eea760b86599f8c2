#include "devices/cpu/state/fifo_queue.h"

namespace headrace {

int64_t FifoQueue::size() const {
  const ForkSafeLock lock(mutex_);
  return elements_.size();
}

bool FifoQueue::is_closed() const {
  const ForkSafeLock lock(mutex_);
  return closed_;
}

void FifoQueue::CloseAndCancel() {
  const ForkSafeLock lock(mutex_);
  closed_ = true;
  Serve();
}

void FifoQueue::Serve() {
  while (ServeWriter() || ServeReader()) {
  }
}

bool FifoQueue::ServeWriter() {
  if (writers_.empty()) return false;
  Request& writer = *writers_.front();
  if (closed_) {
    writer.Finish(Cancelled("Queue '", name_, "' is closed"));
    return true;
  }
  if (writer.kind_ == Request::Kind::kClose) {
    closed_ = true;
    writer.Finish();
    return true;
  }
  const int64_t room = capacity_ - elements_.size();
  if (room <= 0) return false;
  elements_.TakeFrom(writer.elements_, room);
  if (writer.elements_.empty()) writer.Finish();
  return true;
}

// A reader takes elements as they come, so that it can wait for more than the queue holds.
bool FifoQueue::ServeReader() {
  if (readers_.empty() || (elements_.empty() && !closed_)) return false;
  Request& reader = *readers_.front();
  if (reader.fork_depth_ != ForkDepth()) {
    reader.ReturnElements();
    reader.Finish(Error(Code::kAborted, "The dequeue began before the process was forked"));
    return true;
  }
  reader.elements_.TakeFrom(elements_, reader.wanted_ - reader.elements_.size());
  const int64_t taken = reader.elements_.size();
  if (taken == reader.wanted_ ||
      (closed_ && taken > 0 && reader.kind_ == Request::Kind::kDequeueUpTo)) {
    reader.Finish();
  } else if (closed_) {
    reader.ReturnElements();
    reader.Finish(OutOfRange("Queue '", name_, "' is closed and has insufficient elements",
                             " (requested ", reader.wanted_, ", current size ", taken, ")"));
  }
  return true;
}

FifoQueue::Request::Request(std::shared_ptr<FifoQueue> queue, Kind kind, ElementList elements,
                            int64_t wanted, Waker wake)
    : queue_(std::move(queue)), kind_(kind), elements_(std::move(elements)), wanted_(wanted) {
  // Moving no elements always succeeds at once, even on a closed queue.
  if (kind_ != Kind::kClose && elements_.empty() && wanted_ == 0) {
    finished_ = true;
    return;
  }
  const ForkSafeLock lock(queue_->mutex_);
  place_ = line().insert(line().end(), this);
  try {
    queue_->Serve();
  } catch (...) {  // out of memory, and no destructor will run
    if (!finished_) line().erase(place_);
    throw;
  }
  wake_ = std::move(wake);
}

FifoQueue::Request::~Request() {
  const ForkSafeLock lock(queue_->mutex_);
  if (!finished_) line().erase(place_);
  if (is_reader()) ReturnElements();
  queue_->Serve();
}

bool FifoQueue::Request::Finished() const {
  const ForkSafeLock lock(queue_->mutex_);
  if (error_) throw Error(*error_);
  return finished_;
}

void FifoQueue::Request::Finish(std::optional<Error> error) {
  line().erase(place_);
  finished_ = true;
  error_ = std::move(error);
  if (wake_) wake_();
}

void FifoQueue::Request::ReturnElements() {
  if (elements_.empty()) return;
  elements_.TakeFrom(queue_->elements_, queue_->elements_.size());
  std::swap(elements_, queue_->elements_);
}

}  // namespace headrace
