#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "compiler/compile.h"
#include "compiler/program.h"
#include "runtime/prepared_signature.h"
#include "runtime/workspace.h"

namespace headrace {

// A compiled signature, with a bounded cache of its plans. Safe to share between threads.
class PreparedRun final : public PreparedSignature {
 public:
  PreparedRun(uint64_t owner, const Signature& signature, Program program,
              Optimization optimization, std::unique_ptr<PreparedRun> prologue = nullptr);

  // If there is one, it takes the same feeds, and its fetches are the program's further feeds.
  PreparedRun* prologue() const { return prologue_.get(); }

  // From then on, a new plan leaves open the sizes that have varied. It is for runs too short to
  // repay a plan for each shape. Call it before the first run.
  void GeneralizeAfter(size_t plans) { most_exact_plans_ = plans; }

  // A workspace for a plan that fits these feeds and the variables as they are now.
  std::unique_ptr<Workspace> Acquire(std::span<const Tensor> feeds, Caller& caller);
  void Release(std::unique_ptr<Workspace> workspace);

  // Null once it has been discarded.
  std::shared_ptr<const Program> program();

  // Lets go of the plans and the program, and so of the variables and queues that they hold.
  void Discard() override;

 private:
  struct Entry {
    std::shared_ptr<const Plan> plan;
    size_t bytes = 0;
    std::vector<std::unique_ptr<Workspace>> idle;
  };

  // Needs the lock.
  std::vector<Tensor> TypesToPlanFor(std::span<const Tensor> feeds) const;
  void Remember(std::shared_ptr<const Plan> plan);

  Optimization optimization_;
  size_t most_exact_plans_ = SIZE_MAX;
  std::unique_ptr<PreparedRun> prologue_;

  std::mutex mutex_;
  std::shared_ptr<const Program> program_;
  std::list<Entry> entries_;  // the most recently used is first
};

}  // namespace headrace
