#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "devices/cpu/state/queue_order.h"
#include "devices/kernel.h"

namespace headrace {

// A bounded queue that never blocks a thread. An op files a Request, which
// waits in line; whichever thread changes the queue serves all the requests that it can.
class Queue : public Resource {
 public:
  class Request;

  Queue(std::string name, std::vector<TensorType> components, int64_t capacity,
        std::unique_ptr<QueueOrder> order)
      : name_(std::move(name)),
        components_(std::move(components)),
        capacity_(capacity),
        elements_(std::move(order)) {}

  const std::string& name() const { return name_; }
  const std::vector<TensorType>& components() const { return components_; }
  // Its kind, capacity and components, on which all nodes that share it must agree.
  std::string Describe() const;
  int64_t size() const;
  bool is_closed() const;

  // Closes the queue at once, and fails the requests that are waiting to add to it.
  void CloseAndCancel();

 private:
  // These need the lock. The last two say whether they changed anything.
  void Serve();
  bool ServeWriter();
  bool ServeReader();

  std::string name_;
  std::vector<TensorType> components_;
  int64_t capacity_;

  mutable std::mutex mutex_;
  std::unique_ptr<QueueOrder> elements_;
  bool closed_ = false;
  std::list<Request*> writers_;
  std::list<Request*> readers_;
};

// One op's place in line. Destroying it gives up the place, and returns to the queue any
// elements that it took but did not deliver.
class Queue::Request {
 public:
  enum class Kind : uint8_t {
    kEnqueue,
    kClose,  // waits for the enqueues before it
    kDequeue,
    kDequeueUpTo,  // makes do with fewer elements once the queue is closed
  };

  // An enqueue brings `elements`, and a dequeue asks for `wanted` of them.
  Request(std::shared_ptr<Queue> queue, Kind kind, ElementList elements, int64_t wanted,
          Waker wake);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request();

  // Whether it has been served. Throws if it has been refused.
  bool Finished() const;
  // For a finished dequeue: its elements, and the word that they have reached the run.
  const ElementList& elements() const { return elements_; }
  void MarkDelivered() { elements_ = {}; }

 private:
  friend class Queue;

  bool is_reader() const { return kind_ == Kind::kDequeue || kind_ == Kind::kDequeueUpTo; }
  std::list<Request*>& line() const { return is_reader() ? queue_->readers_ : queue_->writers_; }
  // These need the queue's lock.
  void Finish(std::optional<Error> error = std::nullopt);
  void ReturnElements();

  std::shared_ptr<Queue> queue_;
  Kind kind_;
  ElementList elements_;
  int64_t wanted_;
  Waker wake_;
  std::list<Request*>::iterator place_;
  uint64_t fork_depth_ = ForkDepth();
  bool finished_ = false;
  std::optional<Error> error_;
};

}  // namespace headrace
