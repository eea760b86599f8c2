#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "compiler/compile.h"
#include "compiler/program.h"
#include "graph/signature.h"
#include "runtime/workspace.h"

namespace headrace {

// Throws unless `value` can be fed for the tensor of that name and dtype.
void CheckFeed(const std::string& name, DType dtype, const Tensor& value);

// A compiled signature, with a bounded cache of its plans. Safe to share between threads.
class PreparedRun {
 public:
  PreparedRun(const void* owner, const Signature& signature, Program program,
              Optimization optimization, std::unique_ptr<PreparedRun> prologue = nullptr);

  // Tells one session's runs from another's.
  const void* owner() const { return owner_; }
  // If there is one, it takes the same feeds, and its fetches are the program's further feeds.
  PreparedRun* prologue() const { return prologue_.get(); }
  const std::vector<Output>& feeds() const { return feeds_; }
  size_t num_fetches() const { return num_fetches_; }
  // Throws unless there are the right number of feeds, of the right dtypes, and of fetches.
  void CheckArguments(std::span<const Tensor> feeds, size_t num_fetches) const;

  // From then on, a new plan leaves open the sizes that have varied. It is for runs too short to
  // repay a plan for each shape. Call it before the first run.
  void GeneralizeAfter(size_t plans) { most_exact_plans_ = plans; }

  // A workspace for a plan that fits these feeds and the variables as they are now.
  std::unique_ptr<Workspace> Acquire(std::span<const Tensor> feeds, Caller& caller);
  void Release(std::unique_ptr<Workspace> workspace);

  // Null once it has been discarded.
  std::shared_ptr<const Program> program();

  // Lets go of the plans and the program, and so of the variables and queues that they hold.
  void Discard();

 private:
  struct Entry {
    std::shared_ptr<const Plan> plan;
    size_t bytes = 0;
    std::vector<std::unique_ptr<Workspace>> idle;
  };

  // Needs the lock.
  std::vector<Tensor> TypesToPlanFor(std::span<const Tensor> feeds) const;
  void Remember(std::shared_ptr<const Plan> plan);

  const void* owner_;
  Optimization optimization_;
  std::vector<Output> feeds_;
  std::vector<std::string> feed_names_;
  std::vector<DType> feed_types_;
  size_t num_fetches_;
  size_t most_exact_plans_ = SIZE_MAX;
  std::unique_ptr<PreparedRun> prologue_;

  std::mutex mutex_;
  std::shared_ptr<const Program> program_;
  std::list<Entry> entries_;  // the most recently used is first
};

}  // namespace headrace
