#include "runtime/distributed/partition_runner.h"

#include <utility>

#include "runtime/options_proto.h"

namespace headrace {

// The stages that are running share it, so it ends when they have.
struct PartitionRunner::Step {
  Step(const Message& first, Inboxes::Contents empty)
      : number(first.step), flags(first.flags), received(std::move(empty)) {}
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() {
    if (asker != nullptr) asker->Send({.ticket = ticket});
  }

  const uint64_t number;
  const int flags;
  Cancellation cancelled;
  // Guarded by the runner's lock.
  Inboxes::Contents received;
  size_t finished = 0;
  std::shared_ptr<Link> asker;  // of the question that aborted it
  uint64_t ticket = 0;
};

PartitionRunner::PartitionRunner(uint64_t plan, std::vector<RoutedStage> stages,
                                 std::shared_ptr<const WorkerSession> session)
    : plan_(plan), session_(std::move(session)) {
  for (RoutedStage& stage : stages) {
    inboxes_.Add(stage);
    for (const Route& route : stage.routes) {
      if (route.kind == Route::Kind::kOtherTask) addresses_.insert(route.address);
    }
    stages_.emplace_back(std::move(stage), *session_);
  }
}

void PartitionRunner::Receive(const Message& transfer) {
  std::vector<Job> ready;
  Accept(transfer, ready);
  Dispatch(std::move(ready), false);
}

void PartitionRunner::Accept(const Message& transfer, std::vector<Job>& ready) {
  const std::scoped_lock lock(mutex_);
  if (closed_ || aborted_.contains(transfer.step)) return;
  std::shared_ptr<Step>& step = steps_[transfer.step];
  if (step == nullptr) step = std::make_shared<Step>(transfer, inboxes_.Empty());
  for (const int stage : inboxes_.Put(step->received, transfer.stage, transfer.tensors))
    ready.push_back({step, &stages_[stage], std::move(step->received.inputs[stage])});
}

// NOLINTNEXTLINE(misc-no-recursion): the inner call is on another thread.
void PartitionRunner::Dispatch(std::vector<Job> ready, bool owns_thread) {
  while (!ready.empty()) {
    Job job = std::move(ready.back());
    ready.pop_back();
    const uint64_t step = job.step->number;
    try {
      if (job.stage->IsBrief(job.feeds) || (owns_thread && ready.empty())) {
        Run(std::move(job), ready);
      } else {
        std::vector<Job> alone;
        alone.push_back(std::move(job));
        session_->threads->Start([self = shared_from_this(), alone = std::move(alone)]() mutable {
          self->Dispatch(std::move(alone), true);
        });
      }
    } catch (...) {
      Fail(step, CurrentError());
    }
  }
}

void PartitionRunner::Run(Job job, std::vector<Job>& ready) {
  Step& step = *job.step;
  const RunOptions options{.trace = (step.flags & Message::kTrace) != 0};
  RunReport report;
  RunControl control(step.cancelled, options, 0, &report);
  control.Check();
  const std::vector<Tensor> outputs = job.stage->Run(
      job.feeds, control, (step.flags & Message::kPartitions) != 0 ? &report : nullptr);
  job.feeds.clear();
  if (step.flags != 0) {
    session_->master->Send(
        {Message::Kind::kReport, plan_, step.number, 0, 0, 0, EncodeRunMetadata(report)});
  }
  const RoutedStage& edges = job.stage->edges();
  for (const Route& route : edges.routes) {
    Message message{Message::Kind::kTransfer, plan_, step.number, edges.number, step.flags};
    for (const int output : route.outputs) message.tensors.push_back(outputs[output]);
    if (route.kind == Route::Kind::kOwnTask) {
      Accept(message, ready);
    } else if (route.kind == Route::Kind::kOtherTask) {
      session_->network->LinkTo(route.address)->Send(std::move(message));
    } else {
      if (route.kind == Route::Kind::kExits) message.kind = Message::Kind::kResult;
      session_->master->Send(std::move(message));
    }
  }
  const std::scoped_lock lock(mutex_);
  if (++step.finished == stages_.size()) steps_.erase(step.number);
}

void PartitionRunner::Fail(uint64_t step, const Error& error) {
  constexpr size_t kLongestText = size_t{64} << 10;  // so that the message is sure to be allowed
  const Error shortened(error.code(), error.message().substr(0, kLongestText), error.node());
  session_->master->Send(
      {.kind = Message::Kind::kFailure, .subject = plan_, .step = step, .error = shortened});
}

void PartitionRunner::Abort(const Message& question) {
  constexpr size_t kMostRemembered = 4096;
  std::shared_ptr<Step> step;
  {
    const std::scoped_lock lock(mutex_);
    aborted_.insert(question.step);
    if (aborted_.size() > kMostRemembered) aborted_.erase(aborted_.begin());
    auto found = steps_.extract(question.step);
    step =
        found ? std::move(found.mapped()) : std::make_shared<Step>(question, Inboxes::Contents());
    step->asker = session_->master;
    step->ticket = question.ticket;
  }
  step->cancelled.Cancel();
}

void PartitionRunner::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const auto steps = std::exchange(steps_, {});
  lock.unlock();
  for (const auto& [number, step] : steps) step->cancelled.Cancel();
}

void PartitionRunner::NoteLinkClosed(const std::string& address, const Error& fault) {
  if (!addresses_.contains(address)) return;
  const std::string task = session_->devices.front().parsed_name().Task().ToString();
  Fail(0, {fault.code(), StrCat(task, " cannot reach ", address, ": ", fault.message())});
}

}  // namespace headrace
