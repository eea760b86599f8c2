#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

// Presents `slots`, which are the inputs, the outputs and the scratch, in place of a step's own.
class SubstituteContext final : public KernelContext {
 public:
  SubstituteContext(KernelContext& step, const std::vector<void*>& slots, int num_inputs)
      : step_(step), indices_(slots.size()) {
    std::iota(indices_.begin(), indices_.end(), 0);
    slots_ = slots.data();
    inputs_ = indices_.data();
    outputs_ = indices_.data() + num_inputs;
    scratch_ = indices_.back();
    pool_ = &step.pool();
  }

  void SetOutput(int i, Tensor value) override { step_.SetOutput(i, std::move(value)); }
  void Await(Poll poll) override { step_.Await(std::move(poll)); }
  Waker waker() override { return step_.waker(); }
  Rendezvous& rendezvous() override { return step_.rendezvous(); }

 private:
  KernelContext& step_;
  std::vector<int32_t> indices_;
};

}  // namespace headrace
