#include "devices/cpu/state/queue.h"

#include <algorithm>

namespace headrace {

std::string Queue::Describe() const {
  return StrCat(elements_->Describe(), " of ", capacity_, " (", StrJoin(components_, ", "), ")");
}

int64_t Queue::size() const {
  const ForkSafeLock lock(mutex_);
  return elements_->size();
}

bool Queue::is_closed() const {
  const ForkSafeLock lock(mutex_);
  return closed_;
}

void Queue::CloseAndCancel() {
  const ForkSafeLock lock(mutex_);
  closed_ = true;
  Serve();
}

void Queue::Serve() {
  while (ServeWriter() || ServeReader()) {
  }
}

bool Queue::ServeWriter() {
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
  const int64_t room = capacity_ - elements_->size();
  if (room <= 0) return false;
  elements_->Add(writer.elements_, room);
  if (writer.elements_.empty()) writer.Finish();
  return true;
}

// A reader takes elements as they come, so that it can wait for more than the queue holds.
bool Queue::ServeReader() {
  const int64_t available = elements_->size() - (closed_ ? 0 : elements_->reserve());
  if (readers_.empty() || (available <= 0 && !closed_)) return false;
  Request& reader = *readers_.front();
  if (reader.fork_depth_ != ForkDepth()) {
    reader.ReturnElements();
    reader.Finish(Error(Code::kAborted, "The dequeue began before the process was forked"));
    return true;
  }
  elements_->Take(std::min(available, reader.wanted_ - reader.elements_.size()), reader.elements_);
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

Queue::Request::Request(std::shared_ptr<Queue> queue, Kind kind, ElementList elements,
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

Queue::Request::~Request() {
  const ForkSafeLock lock(queue_->mutex_);
  if (!finished_) line().erase(place_);
  if (is_reader()) ReturnElements();
  queue_->Serve();
}

bool Queue::Request::Finished() const {
  const ForkSafeLock lock(queue_->mutex_);
  if (error_) throw Error(*error_);
  return finished_;
}

void Queue::Request::Finish(std::optional<Error> error) {
  line().erase(place_);
  finished_ = true;
  error_ = std::move(error);
  if (wake_) wake_();
}

void Queue::Request::ReturnElements() {
  if (!elements_.empty()) queue_->elements_->PutBack(elements_);
}

}  // namespace headrace
