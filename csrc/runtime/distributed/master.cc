#include "runtime/distributed/master.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/fork.h"
#include "runtime/distributed/device_list.h"
#include "runtime/distributed/errors.h"

namespace headrace {
namespace {

using Clock = RunControl::Clock;

Message Await(std::future<Message> answer, RunControl& control, Clock::time_point deadline) {
  RunCaller caller(control);
  while (answer.wait_for(kWatchPeriod) != std::future_status::ready) {
    caller.Check();
    if (Clock::now() > deadline) return {.error = Unavailable("It does not answer")};
  }
  return answer.get();
}

void Pause(Clock::time_point until, RunControl& control) {
  for (RunCaller caller(control); Clock::now() < until; caller.Check())
    std::this_thread::sleep_for(kWatchPeriod);
}

}  // namespace

Message AwaitAnswer(std::future<Message> answer, RunControl& control) {
  Message message = Await(std::move(answer), control, Clock::time_point::max());
  if (message.error) throw Error(*message.error);
  return message;
}

Error Unreachable(const ClusterTask& task, const Error& fault) {
  return {fault.code(),
          StrCat("Cannot use ", task.name.ToString(), " at ", task.address, ": ", fault.message())};
}

Master::Master(ServerOptions options, std::shared_ptr<Network> network)
    : options_(std::move(options)), network_(std::move(network)), fork_depth_(ForkDepth()) {}

bool Master::is_orphaned() const { return fork_depth_ != ForkDepth(); }

void Master::CheckUsable() const {
  if (is_orphaned()) throw FailedPrecondition("A server cannot be used in the child of a fork");
}

Contact Master::Reach(const ClusterTask& task, bool is_own, std::chrono::milliseconds patience,
                      RunControl& control) {
  constexpr auto kLongestPause = std::chrono::milliseconds(500);
  constexpr auto kTimeToAnswer = std::chrono::seconds(5);
  const Clock::time_point deadline = Clock::now() + patience;
  for (auto pause = kWatchPeriod;; pause = std::min(2 * pause, kLongestPause)) {
    const std::shared_ptr<Link> link =
        is_own ? network_->loopback() : network_->LinkTo(task.address);
    const Message answer = Await(link->Ask({Message::Kind::kHello, kProtocolVersion}), control,
                                 deadline + kTimeToAnswer);
    if (!answer.error) return {link, DecodeDeviceList(answer.body)};
    if (is_own || answer.error->code() != Code::kUnavailable || Clock::now() + pause > deadline)
      throw Unreachable(task, *answer.error);
    Pause(Clock::now() + pause, control);
  }
}

void Master::Reset(std::span<const std::string> containers, std::span<const std::string> filters,
                   RunControl& control) {
  const Tensor names(DType::kString, {std::max<int64_t>(std::ssize(containers), 1)});
  std::ranges::copy(containers, names.data<std::string>());  // or else the default one, ""
  std::vector<Contact> contacts;                             // all, before anything is cleared
  for (const ClusterTask& task : VisibleTasks(options_.cluster, options_.task, filters))
    contacts.push_back(Reach(task, task.name == options_.task, options_.patience, control));
  for (const Contact& contact : contacts)
    AwaitAnswer(contact.link->Ask({.kind = Message::Kind::kReset, .tensors = {names}}), control);
}

void Master::Add(uint64_t id, std::weak_ptr<Subject> subject) {
  const std::scoped_lock lock(mutex_);
  subjects_[id] = std::move(subject);
}

void Master::Remove(uint64_t id) {
  const std::scoped_lock lock(mutex_);
  subjects_.erase(id);
}

void Master::OnMessage(const Link& link, const Message& message) {
  std::unique_lock lock(mutex_);
  const auto found = subjects_.find(message.subject);
  const std::shared_ptr<Subject> subject =
      found != subjects_.end() ? found->second.lock() : nullptr;
  lock.unlock();
  if (subject != nullptr) subject->OnMessage(link, message);
}

void Master::OnClosed(const Link& link, const Error& fault) {
  if (link.kind() == Link::Kind::kAccepted) return;
  std::unique_lock lock(mutex_);
  const auto subjects = subjects_;
  lock.unlock();
  for (const auto& [id, weak] : subjects) {
    if (const std::shared_ptr<Subject> subject = weak.lock()) subject->OnClosed(link, fault);
  }
}

}  // namespace headrace
