#include "runtime/execution.h"

#include <condition_variable>
#include <deque>
#include <optional>

#include "base/fork.h"
#include "runtime/segment_runner.h"

namespace headrace {

// Kernels call Wake under locks of their own, so nothing here calls a kernel, a waker or the
// rendezvous while it holds `mutex_`.
class Execution::Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(Workspace& workspace, ThreadPool& pool)
      : workspace_(workspace),
        pool_(pool),
        segments_(workspace.plan().segments.size()),
        unfinished_(segments_.size()) {
    for (int i = 0; i < std::ssize(segments_); ++i) {
      segments_[i].waiting_for = workspace.plan().program.segments[i].predecessors.size();
      if (segments_[i].waiting_for == 0) ready_.push_back(i);
    }
  }

  Rendezvous& rendezvous() { return rendezvous_; }

  void Drive(RunControl& control, FunctionRef<bool()> enough) {
    driven_at_depth_ = ForkDepth();
    std::optional<Cancellation::Subscription> on_close;
    std::optional<Cancellation::Subscription> on_cancel;
    const auto nudge = [this] {
      if (IsOrphaned()) return;
      const std::scoped_lock lock(mutex_);
      Signal();
    };
    on_close.emplace(control.session_closed(), nudge);
    if (control.options().cancellation != nullptr)
      on_cancel.emplace(*control.options().cancellation, nudge);

    std::unique_lock lock(mutex_);
    control_ = &control;
    try {
      RunUntil(enough, lock);
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      Fail(CurrentError());
    }
    control_ = nullptr;
    changed_.wait(lock, [this] { return running_ == 0; });
    driven_at_depth_ = kNotDriven;
    if (error_) throw Error(*error_);
  }

  void DropWaitingKernels() {
    for (SegmentState& segment : segments_) segment.runner.reset();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  static constexpr uint64_t kNotDriven = ~uint64_t{0};

  struct SegmentState {
    size_t waiting_for = 0;  // predecessors
    bool suspended = false;
    bool woken = false;  // since it last started to run
    SegmentRunner::Surroundings surroundings;
    std::optional<SegmentRunner> runner;
  };

  void RunUntil(FunctionRef<bool()> enough, Lock& lock) {
    RunControl& control = *control_;
    while (true) {
      RunReady(lock);
      if (error_ || unfinished_ == 0) return;
      const uint64_t seen = signals_;
      const bool idle = running_ == 0;
      lock.unlock();
      const bool finished = idle && enough();
      if (!finished) control.Check();
      const auto now = RunControl::Clock::now();
      control.CheckInterrupt(now);
      const auto next_poll = now + RunControl::kInterruptPeriod;
      lock.lock();
      if (finished) return;
      caller_waits_ = true;
      changed_.wait_until(lock, std::min(next_poll, control.deadline().value_or(next_poll)),
                          [&] { return signals_ != seen; });
      caller_waits_ = false;
    }
  }

  void RunReady(Lock& lock) {
    while (control_ != nullptr && !error_ && !ready_.empty()) {
      const int index = ready_.front();
      ready_.pop_front();
      segments_[index].woken = false;
      ++running_;
      RunControl& control = *control_;
      try {
        AskForHelp();
        lock.unlock();
        const bool finished = RunnerOf(index).Resume(control);
        lock.lock();
        Settle(index, finished);
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        Fail(CurrentError());
      }
      --running_;
      Signal();
    }
  }

  SegmentRunner& RunnerOf(int index) {
    SegmentState& segment = segments_[index];
    if (segment.runner) return *segment.runner;
    const auto wake = [weak = weak_from_this(), index] {
      if (const std::shared_ptr<Scheduler> self = weak.lock()) self->Wake(index);
    };
    segment.surroundings = {&rendezvous_, wake, &abandoned_};
    return segment.runner.emplace(workspace_, index, pool_, &segment.surroundings);
  }

  void Settle(int index, bool finished) {
    SegmentState& segment = segments_[index];
    if (!finished) {
      segment.suspended = !segment.woken;
      if (segment.woken) ready_.push_back(index);
      return;
    }
    --unfinished_;
    for (const int successor : workspace_.plan().segments[index].successors) {
      if (--segments_[successor].waiting_for == 0) ready_.push_back(successor);
    }
  }

  // Whether a fork has left the run without its threads, one of which may have held `mutex_`.
  bool IsOrphaned() const {
    const uint64_t depth = driven_at_depth_;
    return depth != kNotDriven && depth != ForkDepth();
  }

  void Wake(int index) {
    if (IsOrphaned()) return;
    const std::scoped_lock lock(mutex_);
    segments_[index].woken = true;
    if (!std::exchange(segments_[index].suspended, false)) return;
    ready_.push_back(index);
    if (!caller_waits_) AskForHelp();
    Signal();
  }

  void AskForHelp() {
    if (control_ == nullptr || ready_.empty() || helpers_ + 1 >= pool_.inter_op_threads()) return;
    ++helpers_;
    pool_.Offer([self = shared_from_this()] {
      Lock lock(self->mutex_);
      self->RunReady(lock);
      --self->helpers_;
    });
  }

  void Fail(Error error) {
    if (!error_) error_ = std::move(error);
    abandoned_ = true;
  }

  void Signal() {
    ++signals_;
    changed_.notify_all();
  }

  Workspace& workspace_;
  ThreadPool& pool_;
  Rendezvous rendezvous_;
  std::atomic<bool> abandoned_ = false;
  std::atomic<uint64_t> driven_at_depth_ = kNotDriven;

  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t signals_ = 0;
  RunControl* control_ = nullptr;  // set while Drive lets steps start
  std::vector<SegmentState> segments_;
  std::deque<int> ready_;
  size_t unfinished_;
  int running_ = 0;
  int helpers_ = 0;  // offered to the pool, or at work
  bool caller_waits_ = false;
  std::optional<Error> error_;
};

Execution::Execution(Workspace& workspace, ThreadPool& pool)
    : scheduler_(std::make_shared<Scheduler>(workspace, pool)) {}

Execution::~Execution() { scheduler_->DropWaitingKernels(); }

Rendezvous& Execution::rendezvous() { return scheduler_->rendezvous(); }

void Execution::Drive(RunControl& control, FunctionRef<bool()> enough) {
  scheduler_->Drive(control, enough);
}

}  // namespace headrace
