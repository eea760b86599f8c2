#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <thread>

#include "compiler/plan.h"
#include "devices/function_runner.h"
#include "runtime/cancellation.h"
#include "runtime/options.h"
#include "runtime/profile.h"

namespace headrace {

// What can end a run early, and where its trace goes. All the run's threads share it.
class RunControl {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr auto kInterruptPeriod = std::chrono::milliseconds(100);

  RunControl(Cancellation& session_closed, const RunOptions& options, int64_t default_timeout_ms,
             RunReport* report);

  Cancellation& session_closed() const { return session_closed_; }
  const RunOptions& options() const { return options_; }
  const std::optional<Clock::time_point>& deadline() const { return deadline_; }
  bool traces() const { return trace_ != nullptr || profile_ != nullptr; }

  // False for a run that need only look at session_closed() between steps.
  bool needs_attention() const { return deadline_ || options_.cancellation != nullptr || traces(); }
  // Throws Cancelled or DeadlineExceeded if the run should stop.
  void Check() const;
  // Throws Cancelled if the caller has been interrupted. It asks only on the caller's own thread,
  // and only once in each `period`, counting from the first call.
  void CheckInterrupt(Clock::time_point now, Clock::duration period = kInterruptPeriod);
  // The timings of one of the plan's steps.
  void Record(const Plan& plan, std::span<const RunReport::NodeTiming> timings);

 private:
  Cancellation& session_closed_;
  const RunOptions& options_;
  std::optional<Clock::time_point> deadline_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::optional<Clock::time_point> last_asked_;
  RunReport* trace_;
  Profile* profile_ = Profile::Active();
  std::mutex trace_mutex_;
};

// A run, as its kernels see it when they work for long or call functions.
class RunCaller final : public Caller {
 public:
  // `abandoned`, if given, is set when another part of the run has failed.
  explicit RunCaller(RunControl& control, const std::atomic<bool>* abandoned = nullptr)
      : control_(control), abandoned_(abandoned) {}

  RunControl& control() const { return control_; }
  void Check() override;

 private:
  RunControl& control_;
  const std::atomic<bool>* abandoned_;
};

}  // namespace headrace
