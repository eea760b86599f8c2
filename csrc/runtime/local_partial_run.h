#pragma once

#include <memory>

#include "runtime/execution.h"
#include "runtime/executor.h"
#include "runtime/partial_run.h"

namespace headrace {

// Its channels are those of the rendezvous, so a feed that has not come yet is one more thing that
// segments wait for.
class LocalPartialRun final : public PartialRun {
 public:
  // `executor` keeps the plan's devices alive.
  LocalPartialRun(uint64_t owner, Signature signature, std::shared_ptr<const Plan> plan,
                  std::shared_ptr<Executor> executor);

 private:
  void Exchange(const Signature& part, std::span<const int64_t> channels,
                std::span<const Tensor> feeds, std::span<Tensor> fetches,
                RunControl& control) override;

  std::shared_ptr<Executor> executor_;
  Workspace workspace_;
  Execution execution_;
};

}  // namespace headrace
