#include "runtime/distributed/cluster_plan.h"

#include <ranges>
#include <utility>

#include "runtime/recycling.h"
#include "runtime/settings.h"

namespace headrace {

ClusterPlan::ClusterPlan(uint64_t owner, const Signature& signature, std::shared_ptr<Roster> roster)
    : PreparedSignature(owner, signature), id_(RandomId()), roster_(std::move(roster)) {}

ClusterPlan::~ClusterPlan() {
  if (roster_->master().is_orphaned()) return;
  roster_->master().Remove(id_);
  for (const auto& [task, link] : links_) link->Send({Message::Kind::kDeregister, id_});
}

void ClusterPlan::Register(Partitioning partitioning, bool is_own_graph, RunControl& control) {
  for (RoutedStage& gate : partitioning.gates) {
    if (gate.number < partitioning.num_entries) {
      entries_.push_back(std::move(gate));
    } else {
      exits_.Add(gate);
    }
  }
  for (const auto& [task, stages] : partitioning.stages) {
    roster_->CheckAlive(task, control);
    links_[task] = roster_->Reach(task, control).link;
    links_by_address_[roster_->tasks()[task].address] = links_[task].get();
    num_stages_ += stages.size();
  }
  roster_->master().Add(id_, weak_from_this());
  std::vector<std::future<Message>> answers;
  answers.reserve(links_.size());
  // The master's own task is last, since it compiles on this thread.
  for (auto& [task, stages] : std::views::reverse(partitioning.stages)) {
    const Partition partition{roster_->session(), roster_->tasks()[task].name.ToString(),
                              roster_->isolates_state(), std::move(stages)};
    answers.push_back(links_[task]->Ask({.kind = Message::Kind::kRegister,
                                         .subject = id_,
                                         .flags = is_own_graph ? Message::kOwnGraph : 0,
                                         .body = EncodePartition(partition)}));
  }
  for (std::future<Message>& answer : answers) AwaitAnswer(std::move(answer), control);
}

void ClusterPlan::OnMessage(const Link& /*link*/, const Message& message) {
  if (message.kind == Message::Kind::kFailure)
    return Fail(message.step, message.error.value_or(Internal("A worker failed without a reason")));
  const std::scoped_lock lock(mutex_);
  const auto found = steps_.find(message.step);
  if (found == steps_.end()) return;
  Step& step = *found->second;
  if (message.kind == Message::Kind::kReport) {
    step.metadata_ += message.body;
    if (step.missing_reports_ > 0) --step.missing_reports_;
  } else if (exits_.Put(step.received_, message.stage, message.tensors).empty()) {
    return;
  }
  step.changed_.notify_one();
}

void ClusterPlan::OnClosed(const Link& link, const Error& fault) {
  for (const auto& [task, own] : links_) {
    if (own.get() == &link) Fail(0, Unreachable(roster_->tasks()[task], fault));
  }
}

void ClusterPlan::Fail(uint64_t step, const Error& error) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [number, each] : steps_) {
    if ((step != 0 && step != number) || each->error_) continue;
    each->error_ = error;
    each->changed_.notify_one();
  }
}

ClusterPlan::Step::Step(std::shared_ptr<ClusterPlan> plan, int flags, RunControl& control)
    : plan_(std::move(plan)),
      number_(++plan_->last_step_),
      flags_(flags),
      received_(plan_->exits_.Empty()),
      missing_reports_(flags != 0 ? plan_->num_stages_ : 0) {
  // In this order, a link that closes at any time is noticed.
  std::unique_lock lock(plan_->mutex_);
  plan_->steps_[number_] = this;
  lock.unlock();
  try {
    for (const auto& [task, link] : plan_->links_) {
      if (link->fault() || plan_->roster_->loss()) plan_->roster_->CheckAlive(task, control);
    }
  } catch (...) {
    lock.lock();
    plan_->steps_.erase(number_);
    throw;
  }
}

ClusterPlan::Step::~Step() {
  if (plan_->roster_->master().is_orphaned()) return;
  Abort(false);
  const std::scoped_lock lock(plan_->mutex_);
  plan_->steps_.erase(number_);
}

void ClusterPlan::Step::Enter(int entry, std::span<const Tensor> feeds) {
  std::vector<Tensor> copies(feeds.size());  // a message may outlast the call that lent them
  for (const Route& route : plan_->entries_[entry].routes) {
    Message message{Message::Kind::kTransfer, plan_->id_, number_, entry, flags_};
    for (const int feed : route.outputs) {
      if (!copies[feed].present()) copies[feed] = RecycledCopy(feeds[feed]);
      message.tensors.push_back(copies[feed]);
    }
    plan_->links_by_address_.at(route.address)->Send(std::move(message));
  }
}

std::vector<Tensor> ClusterPlan::Step::Exit(int exit, RunControl& control) {
  RunCaller caller(control);
  const auto is_settled = [&] {
    return error_ || (received_.missing[exit] == 0 && missing_reports_ == 0);
  };
  try {
    while (true) {
      std::unique_lock lock(plan_->mutex_);
      const bool has_settled = changed_.wait_for(lock, kWatchPeriod, is_settled);
      if (has_settled && !error_) return std::move(received_.inputs[exit]);
      std::optional<Error> error = error_;
      lock.unlock();
      // Closing or resetting the session is what makes its stages fail.
      caller.Check();
      if (const std::optional<Error> loss = plan_->roster_->loss()) error = loss;
      if (error) throw Error(*error);
    }
  } catch (...) {
    plan_->Fail(number_, CurrentError());
    Abort(true);
    throw;
  }
}

std::string ClusterPlan::Step::Complete() {
  is_over_ = true;
  const std::scoped_lock lock(plan_->mutex_);
  return std::move(metadata_);
}

void ClusterPlan::Step::Abort(bool waits) {
  if (std::exchange(is_over_, true)) return;
  std::vector<std::future<Message>> answers;
  answers.reserve(plan_->links_.size());
  for (const auto& [task, link] : plan_->links_)
    answers.push_back(link->Ask({Message::Kind::kAbort, plan_->id_, number_}));
  // So that a dequeue of this step cannot take what the next one enqueues.
  const auto deadline = RunControl::Clock::now() + std::chrono::seconds(waits ? 3 : 0);
  for (const std::future<Message>& answer : answers) answer.wait_until(deadline);
}

}  // namespace headrace
