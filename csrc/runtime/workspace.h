#pragma once

#include <list>
#include <memory>
#include <span>
#include <vector>

#include "compiler/plan.h"
#include "devices/fault_log.h"
#include "runtime/arena_pool.h"

namespace headrace {

// How a late step was last bound. Its inputs often repeat, and then so can this.
struct LateBinding {
  std::vector<BindContext::Input> inputs;
  std::vector<TensorType> outputs;
  BoundKernel kernel;
};

// Everything that a run of one plan writes. One run has it at a time, and the next reuses it, so
// that only the pointers to feeds and fetches change.
class Workspace {
 public:
  explicit Workspace(std::shared_ptr<const Plan> plan);

  const Plan& plan() const { return *plan_; }
  void* const* slots() const { return slots_.data(); }

  void Begin(std::span<const Tensor> feeds, std::span<Tensor> fetches, ArenaPool& arenas);
  // Waits for the GPUs, and throws what their kernels found.
  void FinishGpus();
  // After a run that succeeded: fills in the fetches that no step wrote directly.
  void CollectFetches(std::span<Tensor> fetches);
  // After any run.
  void End(ArenaPool& arenas);

  const Tensor& heap_value(int32_t slot) const { return heap_[slot]; }
  void SetHeapValue(int32_t slot, Tensor value);
  std::unique_ptr<LateBinding>& late_binding(int instruction) {
    return late_bindings_[instruction];
  }
  FaultLog& faults(Accelerator& memory);

 private:
  struct GpuState {
    explicit GpuState(const Plan::Gpu& planned) : gpu(planned), faults(*planned.memory) {}

    Plan::Gpu gpu;
    FaultLog faults;
    std::vector<std::shared_ptr<void>> arena;  // in one piece, if the GPU pools its memory
    const void* slots_point_into = nullptr;
  };

  void PointInto(Accelerator* memory, void* arena);
  void TakeArena(GpuState& state);

  std::shared_ptr<const Plan> plan_;
  std::vector<void*> slots_;
  std::vector<Tensor> heap_;
  std::vector<std::unique_ptr<LateBinding>> late_bindings_;
  std::vector<bool> written_directly_;  // by fetch
  std::vector<bool> is_lent_;
  Arena arena_;
  const void* slots_point_into_ = nullptr;
  std::list<GpuState> gpus_;
};

}  // namespace headrace
