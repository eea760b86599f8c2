#include "runtime/run_control.h"

#include <algorithm>

namespace headrace {

RunControl::RunControl(Cancellation& session_closed, const RunOptions& options,
                       int64_t default_timeout_ms, RunReport* report)
    : session_closed_(session_closed), options_(options), trace_(options.trace ? report : nullptr) {
  // Centuries: as good as no limit, and short of overflowing the clock.
  constexpr int64_t kLongestMs = int64_t{1} << 42;
  const int64_t timeout_ms = options.timeout_ms > 0 ? options.timeout_ms : default_timeout_ms;
  if (timeout_ms > 0)
    deadline_ = Clock::now() + std::chrono::milliseconds(std::min(timeout_ms, kLongestMs));
}

void RunControl::Check() const {
  if (session_closed_.requested()) throw Cancelled("Session has been closed.");
  if (options_.cancellation != nullptr && options_.cancellation->requested())
    throw Cancelled("The run was cancelled.");
  if (deadline_ && Clock::now() >= *deadline_)
    throw DeadlineExceeded("Timed out waiting for the run to finish.");
}

void RunControl::CheckInterrupt(Clock::time_point now, Clock::duration period) {
  if (!options_.interrupted || std::this_thread::get_id() != caller_) return;
  if (!last_asked_) last_asked_ = now;
  if (now - *last_asked_ < period) return;
  last_asked_ = now;
  if (options_.interrupted()) throw Cancelled("The run was interrupted.");
}

void RunCaller::Check() {
  control_.Check();
  if (abandoned_ != nullptr && abandoned_->load(std::memory_order_relaxed))
    throw Cancelled("Another part of the run has failed.");
  if (control_.options().interrupted) control_.CheckInterrupt(RunControl::Clock::now());
}

void RunControl::Record(const Plan& plan, std::span<const RunReport::NodeTiming> timings) {
  // A function's time is part of that of the step that calls it.
  if (profile_ != nullptr && !plan.program.is_function) profile_->Add(timings, plan.arena_bytes);
  if (trace_ == nullptr) return;
  const std::scoped_lock lock(trace_mutex_);
  trace_->timings.insert(trace_->timings.end(), timings.begin(), timings.end());
}

}  // namespace headrace
