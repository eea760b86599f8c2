#include "runtime/distributed/worker.h"

#include <algorithm>
#include <utility>

#include "runtime/distributed/device_list.h"
#include "runtime/distributed/errors.h"
#include "runtime/functions.h"
#include "runtime/options_proto.h"
#include "runtime/recycling.h"
#include "runtime/settings.h"

namespace headrace {

Worker::Worker(const ServerOptions& options, std::shared_ptr<Network> network)
    : network_(std::move(network)), devices_(options.task, DecodeConfigProto(options.config)) {
  const SessionOptions config = DecodeConfigProto(options.config);
  // Which plan a stage gets depends on the steps before, so all must give the same bits. The
  // results then do not depend on where the graph is cut, either.
  executor_ = std::make_shared<Executor>(
      ThreadCount(config.intra_op_threads), ThreadCount(config.inter_op_threads),
      std::min(OptimizationFromEnvironment(), Optimization::kExact));
}

void Worker::OnMessage(const std::shared_ptr<Link>& link, const Message& message) {
  using enum Message::Kind;
  Message answer{.ticket = message.ticket};
  switch (message.kind) {
    case kTransfer:
      // If there is none, its master has gone or has been told.
      if (const auto runner = Find(message.subject)) runner->Receive(message);
      break;
    case kAbort:
      if (const auto runner = Find(message.subject)) return runner->Abort(message);
      break;
    case kHello:
      if (message.subject != kProtocolVersion) {
        throw FailedPrecondition("It speaks version ", kProtocolVersion, " of the protocol, not ",
                                 message.subject, ". Run one release of headrace on every task");
      }
      answer.body = EncodeDeviceList(devices_.descriptions());
      break;
    case kRegister: Register(link, message); break;
    case kDeregister: Deregister(message.subject); break;
    case kCloseSession:
      CloseSessions([&](uint64_t id, const WorkerSession&) { return id == message.subject; });
      break;
    case kReset: Reset(message); break;
    default: throw InvalidArgument("The message is not for a worker");
  }
  if (answer.ticket != 0) link->Send(std::move(answer));
}

void Worker::OnClosed(const Link& link, const Error& fault) {
  CloseSessions(
      [&](uint64_t, const WorkerSession& session) { return session.master.get() == &link; });
  if (link.kind() != Link::Kind::kDialed) return;
  std::unique_lock lock(mutex_);
  const auto plans = plans_;
  lock.unlock();
  for (const auto& [id, plan] : plans) plan.runner->NoteLinkClosed(link.address(), fault);
}

void Worker::Stop() {
  executor_->closed.Cancel();
  threads_->Stop();
  resources_->Clear();
  executor_->arenas.Clear();
  FreeRecycledMemory();
}

void Worker::Register(const std::shared_ptr<Link>& link, const Message& question) {
  Partition partition = DecodePartition(question.body);
  // No other process can claim this.
  const bool is_own =
      link->kind() == Link::Kind::kLoopback && (question.flags & Message::kOwnGraph) != 0;
  const SessionPointer session = SessionFor(link, partition, is_own);
  auto runner =
      std::make_shared<PartitionRunner>(question.subject, std::move(partition.stages), session);
  const std::scoped_lock lock(mutex_);
  if (!sessions_.contains(partition.session))
    throw Aborted("The session was closed on ", partition.task, " while it prepared a run");
  if (!plans_.try_emplace(question.subject, partition.session, runner).second)
    throw InvalidArgument("The plan is registered already");
}

Worker::SessionPointer Worker::SessionFor(const std::shared_ptr<Link>& link,
                                          const Partition& partition, bool is_own) {
  const std::scoped_lock lock(mutex_);
  if (const std::optional<Error> fault = link->fault()) throw Error(*fault);
  if (const auto found = sessions_.find(partition.session); found != sessions_.end()) {
    if (found->second->master != link) throw InvalidArgument("The session has another master");
    return found->second;
  }
  auto session = std::make_shared<WorkerSession>(WorkerSession{
      link, network_, executor_, threads_,
      std::make_unique<ResourceStore>(partition.isolates_state ? nullptr : resources_)});
  session->devices = devices_.Instantiate(DeviceName::Parse(partition.task), executor_->pool,
                                          *session->resources, is_own);
  FunctionRunner::Install(MakeFunctionRunner(executor_, session->devices.front()),
                          *session->resources);
  return sessions_[partition.session] = session;
}

std::shared_ptr<PartitionRunner> Worker::Find(uint64_t plan) {
  const std::scoped_lock lock(mutex_);
  const auto found = plans_.find(plan);
  return found != plans_.end() ? found->second.runner : nullptr;
}

void Worker::Deregister(uint64_t plan) {
  std::unique_lock lock(mutex_);
  const auto found = plans_.extract(plan);
  lock.unlock();
  if (found) found.mapped().runner->Close();
}

void Worker::CloseSessions(FunctionRef<bool(uint64_t, const WorkerSession&)> is_chosen) {
  std::unordered_map<uint64_t, SessionPointer> closed;
  std::vector<uint64_t> plans;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, session] : sessions_) {
      if (is_chosen(id, *session)) closed.emplace(id, session);
    }
    for (const auto& [id, session] : closed) sessions_.erase(id);
    for (const auto& [id, plan] : plans_) {
      if (closed.contains(plan.session)) plans.push_back(id);
    }
  }
  // First, so that the master does not take the steps for cancelled.
  for (const auto& [id, session] : closed) session->master->Send({Message::Kind::kSessionLost, id});
  for (const uint64_t plan : plans) Deregister(plan);
  for (const auto& [id, session] : closed) session->resources->Clear();
}

void Worker::Reset(const Message& question) {
  if (question.tensors.size() != 1 || question.tensors[0].dtype() != DType::kString)
    throw InvalidArgument("A reset must name its containers");
  // Their plans point at the variables.
  CloseSessions([](uint64_t, const WorkerSession&) { return true; });
  const Tensor& names = question.tensors[0];
  for (int64_t i = 0; i < names.num_elements(); ++i)
    resources_->ClearContainer(names.data<std::string>()[i]);
}

}  // namespace headrace
