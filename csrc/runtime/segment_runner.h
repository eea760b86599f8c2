#pragma once

#include <atomic>
#include <optional>

#include "devices/kernel.h"
#include "runtime/numerics.h"
#include "runtime/run_control.h"
#include "runtime/workspace.h"

namespace headrace {

// Replays the steps of one segment. It is also what their kernels see.
class SegmentRunner final : public KernelContext {
 public:
  // What a segment needs only if it can wait, or has others beside it.
  struct Surroundings {
    Rendezvous* rendezvous = nullptr;
    Waker waker;
    const std::atomic<bool>* abandoned = nullptr;  // set when another segment has failed
  };

  SegmentRunner(Workspace& workspace, int segment, ThreadPool& pool,
                const Surroundings* surroundings = nullptr);

  // Runs until the segment ends, and returns true, or until a kernel has to wait. A later call
  // then goes on from there. An error that it throws blames the node.
  bool Resume(RunControl& control);

  // For the kernel that is running.
  Caller& caller() { return *caller_; }

  void SetOutput(int i, Tensor value) override;
  void Await(Poll poll) override { poll_ = std::move(poll); }
  Waker waker() override { return surroundings().waker; }
  Rendezvous& rendezvous() override { return *surroundings().rendezvous; }
  FaultLog& faults(Accelerator& memory) override { return workspace_.faults(memory); }

 private:
  const Surroundings& surroundings() const;
  const Instruction& instruction() const { return plan_.program.code[step_->instruction]; }
  void PointAt(const Step& step);
  void RunQuickSteps(RunControl& control);
  bool RunStep(RunControl& control);
  void FinishStep();
  void BeginOrTestLoop();
  const Step* Repeat(const Step* end, RunControl& control);
  void Carry(const std::vector<Plan::Carry>& carries);
  void CarryToHeap(const Plan::Carry& carry);
  void WatchForInterrupt(RunControl& control);
  void StartKernel();
  const LateBinding& BindLate();
  void AllocateOutput(int i, const TensorType& type);
  const Shape& InputShape(int i) const;
  Tensor OnHost(int32_t slot, const TensorType& type) const;
  std::vector<Range> InputRanges() const;
  // Each in the memory of its slot.
  std::vector<Tensor> Outputs() const;
  void CheckResults() const;
  void Trace(RunControl& control);
  Error BlameStep(const Error& error) const;

  Workspace& workspace_;
  const Plan& plan_;
  const Surroundings* surroundings_;
  const Step* step_;
  const Step* end_;
  Poll poll_;
  std::optional<RunCaller> caller_;
  RunControl::Clock::time_point started_;
  std::vector<int> producers_;       // of the program, in a traced run
  std::vector<Range> input_ranges_;  // of the step, if the plan checks numerics

  // Reading the clock takes as long as a short iteration, so it is done once for several.
  RunControl::Clock::time_point last_watched_;
  int iterations_between_watches_ = 1;
  int iterations_left_ = 1;
};

}  // namespace headrace
