#include "devices/cpu/data/read_ahead.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <optional>
#include <utility>

#include "base/fork.h"

namespace headrace::data {
namespace {

using Clock = std::chrono::steady_clock;

// Between the threads that make elements and the one that takes them.
class Buffer {
 public:
  Buffer(Cursor input, ReadAhead how) : input_(std::move(input)), how_(std::move(how)) {}

  // Whether this is the child of a fork, which has the locks but not the threads that held them.
  bool IsOrphaned() const { return fork_depth_ != ForkDepth(); }

  void Stop() {
    if (IsOrphaned()) return;
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    has_room_.notify_all();
  }

  void Fill(Caller& caller) {
    while (true) {
      std::unique_lock reading(input_mutex_);
      Slot* const slot = Reserve();
      if (slot == nullptr) return;
      try {
        slot->is_end = !input_.Next(caller, slot->element);
        reading.unlock();
        if (!slot->is_end && how_.transform)
          slot->is_end = !how_.transform(caller, std::exchange(slot->element, {}), slot->element);
      } catch (...) {
        slot->error = CurrentError();
      }
      const std::scoped_lock lock(mutex_);
      slot->is_ready = true;
      stopped_ |= slot->is_end;
      if (slot == &slots_.front()) has_element_.notify_one();
    }
  }

  bool Take(Caller& caller, Element& element) {
    constexpr auto kPatience = std::chrono::milliseconds(10);
    if (IsOrphaned()) throw ForkedError();
    std::unique_lock lock(mutex_);
    while (!has_element_.wait_for(lock, kPatience,
                                  [this] { return !slots_.empty() && slots_.front().is_ready; })) {
      lock.unlock();
      caller.Check();
      lock.lock();
    }
    Slot slot = std::move(slots_.front());
    slots_.pop_front();
    // Waking a thread costs more than a small element does, so it gets several to make.
    const bool wakes = how_.capacity - std::ssize(slots_) >= std::max(how_.capacity / 4, 1L);
    lock.unlock();
    if (wakes) has_room_.notify_one();
    if (slot.error) throw Error(*slot.error);
    element = std::move(slot.element);
    return !slot.is_end;
  }

 private:
  // Its maker's alone, until it is ready.
  struct Slot {
    Element element;
    std::optional<Error> error;
    bool is_end = false;
    bool is_ready = false;
  };

  // Waits for room. Null if no more is wanted.
  Slot* Reserve() {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return stopped_ || std::ssize(slots_) < how_.capacity; });
    return stopped_ ? nullptr : &slots_.emplace_back();
  }

  const uint64_t fork_depth_ = ForkDepth();
  std::mutex input_mutex_;
  Cursor input_;
  const ReadAhead how_;

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_element_;
  std::deque<Slot> slots_;
  bool stopped_ = false;
};

}  // namespace

Cursor Prefetched(const Scope& scope, Cursor input, ReadAhead how) {
  return Cursor::Of([pipeline = scope.pipeline, input = std::move(input), how = std::move(how),
                     buffer = std::shared_ptr<Buffer>(),
                     task = std::unique_ptr<Task>()](Caller& caller, Element& element) mutable {
    if (!buffer) buffer = std::make_shared<Buffer>(std::move(input), how);
    if (!task) {
      task = pipeline->runner().Start(
          how.threads, [buffer](Caller& worker) { buffer->Fill(worker); },
          [buffer] { buffer->Stop(); });
    }
    return buffer->Take(caller, element);
  });
}

Cursor PrefetchedIfSlow(const Scope& scope, Cursor input, ReadAhead how,
                        std::function<bool()> may_overlap) {
  constexpr auto kSlow = std::chrono::microseconds(30);
  constexpr int kEvidence = 4;  // slow elements in a row
  return Cursor::Of([scope, input = std::move(input), how = std::move(how), kSlow,
                     may_overlap = std::move(may_overlap), ahead = std::optional<Cursor>(),
                     slow = 0](Caller& caller, Element& element) mutable {
    if (ahead) return ahead->Next(caller, element);
    Clock::time_point start = Clock::now();
    bool found = false;
    if (how.transform) {
      input.WithNext(caller, [&](const Element& from) {
        start = Clock::now();
        found = how.transform(caller, from, element);
      });
    } else {
      found = input.Next(caller, element);
    }
    slow = Clock::now() - start > kSlow ? slow + 1 : 0;
    if (slow == kEvidence && may_overlap()) ahead = Prefetched(scope, std::move(input), how);
    return found;
  });
}

}  // namespace headrace::data
