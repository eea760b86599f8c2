#include "runtime/prepared_run.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fork.h"

namespace headrace {
namespace {

// A constant, if the plan is for a feed that is absent.
const Value& FeedOf(const Plan& plan, size_t i) {
  return plan.program.values[plan.program.feeds[i]];
}

bool FitsFeeds(const Plan& plan, std::span<const Tensor> feeds) {
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (FeedOf(plan, i).is_constant() == feeds[i].present()) return false;
    if (!feeds[i].present()) continue;
    const Shape& planned = FeedOf(plan, i).facts.shape;
    if (planned.is_known() ? planned != feeds[i].shape()
                           : !planned.IsCompatibleWith(feeds[i].shape()))
      return false;
  }
  return true;
}

bool IsCurrent(const Plan& plan) {
  return std::ranges::all_of(plan.program.assumptions, [](const Assumption& assumed) {
    return assumed.variable->generation() == assumed.generation;
  });
}

// Roughly what the plan alone keeps in memory.
size_t Footprint(const Plan& plan) {
  constexpr size_t kBytesPerStep = 1024;
  size_t bytes =
      plan.program.code.size() * kBytesPerStep + plan.program.values.size() * sizeof(Value);
  for (const Value& value : plan.program.values) {
    if (value.is_constant() && value.tensor.is_exclusive()) bytes += value.tensor.bytes();
  }
  return bytes;
}

}  // namespace

PreparedRun::PreparedRun(uint64_t owner, const Signature& signature, Program program,
                         Optimization optimization, std::unique_ptr<PreparedRun> prologue)
    : PreparedSignature(owner, signature),
      optimization_(optimization),
      prologue_(std::move(prologue)),
      program_(std::make_shared<Program>(std::move(program))) {}

std::unique_ptr<Workspace> PreparedRun::Acquire(std::span<const Tensor> feeds, Caller& caller) {
  std::optional<ForkSafeLock> lock(std::in_place, mutex_);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) {
    return FitsFeeds(*candidate.plan, feeds) && IsCurrent(*candidate.plan);
  });
  if (entry != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, entry);
    if (entry->idle.empty()) return std::make_unique<Workspace>(entry->plan);
    std::unique_ptr<Workspace> workspace = std::move(entry->idle.back());
    entry->idle.pop_back();
    return workspace;
  }
  const std::shared_ptr<const Program> program = program_;
  const std::vector<Tensor> types = TypesToPlanFor(feeds);
  lock.reset();
  if (!program) throw Cancelled("Session has been closed.");
  std::shared_ptr<const Plan> plan = MakePlan(*program, types, optimization_, &caller);
  Remember(plan);
  return std::make_unique<Workspace>(std::move(plan));
}

std::vector<Tensor> PreparedRun::TypesToPlanFor(std::span<const Tensor> feeds) const {
  std::vector<Tensor> types;
  for (size_t i = 0; i < feeds.size(); ++i) {
    TensorType type = feeds[i].type();
    if (entries_.size() >= most_exact_plans_) {
      for (const Entry& entry : entries_) {
        const Value& planned = FeedOf(*entry.plan, i);
        if (!planned.is_constant()) type.shape = type.shape.Relax(planned.facts.shape);
      }
    }
    types.push_back(feeds[i].present() ? Tensor::Borrow(std::move(type), nullptr) : Tensor());
  }
  return types;
}

void PreparedRun::Remember(std::shared_ptr<const Plan> plan) {
  constexpr size_t kFewestPlans = 4;
  constexpr size_t kMostPlans = 256;
  constexpr size_t kMostBytes = size_t{32} << 20;
  const size_t footprint = Footprint(*plan);
  std::list<Entry> dropped;  // after the lock, since a plan may hold the host's functions
  const ForkSafeLock lock(mutex_);
  if (!program_) return;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (!IsCurrent(*entry->plan)) dropped.splice(dropped.end(), entries_, entry);
  }
  entries_.push_front({std::move(plan), footprint, {}});
  size_t bytes = 0;
  for (const Entry& entry : entries_) bytes += entry.bytes;
  while (entries_.size() > kMostPlans || (entries_.size() > kFewestPlans && bytes > kMostBytes)) {
    bytes -= entries_.back().bytes;
    dropped.splice(dropped.end(), entries_, std::prev(entries_.end()));
  }
}

void PreparedRun::Release(std::unique_ptr<Workspace> workspace) {
  const ForkSafeLock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.plan.get() != &workspace->plan()) continue;
    entry.idle.push_back(std::move(workspace));
    return;
  }
}

std::shared_ptr<const Program> PreparedRun::program() {
  const ForkSafeLock lock(mutex_);
  return program_;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as one iterator feeds another.
void PreparedRun::Discard() {
  if (prologue_) prologue_->Discard();
  std::list<Entry> entries;
  std::shared_ptr<const Program> program;
  const ForkSafeLock lock(mutex_);
  entries.swap(entries_);
  program.swap(program_);
}

}  // namespace headrace
