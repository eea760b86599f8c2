#include "runtime/distributed/roster.h"

#include <algorithm>
#include <utility>

#include "devices/kernel_registry.h"
#include "runtime/distributed/errors.h"
#include "runtime/settings.h"

namespace headrace {
namespace {

// The name that a session's own cluster gives to the server that is its target.
DeviceName NameIn(const std::vector<ClusterTask>& cluster, std::string_view target) {
  for (const ClusterTask& task : cluster) {
    if (target == "grpc://" + task.address) return task.name;
  }
  throw InvalidArgument("The cluster_def must have the session's target, ", target);
}

}  // namespace

std::shared_ptr<Roster> Roster::Open(std::shared_ptr<Master> master,
                                     const SessionOptions& options) {
  master->CheckUsable();
  auto roster = std::make_shared<Roster>(std::move(master), options);
  roster->master_->Add(roster->session_, roster);
  return roster;
}

Roster::Roster(std::shared_ptr<Master> master, const SessionOptions& options)
    : master_(std::move(master)),
      session_(RandomId()),
      is_propagated_(!options.cluster_def.empty()),
      isolates_state_(options.isolate_state || is_propagated_) {
  const ServerOptions& server = master_->options();
  const std::vector<ClusterTask> cluster =
      is_propagated_ ? DecodeClusterDef(options.cluster_def) : server.cluster;
  tasks_ = VisibleTasks(cluster, is_propagated_ ? NameIn(cluster, options.target) : server.task,
                        options.device_filters);
  contacts_.resize(tasks_.size());
}

Contact Roster::Reach(int task, RunControl& control) {
  std::unique_lock lock(mutex_);
  if (contacts_[task].link != nullptr) return contacts_[task];
  lock.unlock();
  const ClusterTask& wanted = tasks_[task];
  Contact contact = master_->Reach(wanted, task == 0, master_->options().patience, control);
  for (DeviceDescription& device : contact.devices) {
    const DeviceName name = DeviceName::Parse(device.name);
    if (!is_propagated_ && name.Task() != wanted.name) {
      throw Unreachable(wanted, FailedPrecondition("The server there is ", name.Task().ToString(),
                                                   ". Give every task the same cluster"));
    }
    device.name =
        DeviceName{wanted.name.job, 0, wanted.name.task, name.type, name.index}.ToString();
  }
  if (contact.devices.empty()) throw Unreachable(wanted, Internal("It has no devices"));
  lock.lock();
  if (contacts_[task].link == nullptr) contacts_[task] = std::move(contact);
  return contacts_[task];
}

std::vector<DeviceName> Roster::KnownDevices() {
  std::vector<DeviceName> names;
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < tasks_.size(); ++i) {
    if (contacts_[i].link == nullptr)
      names.push_back({tasks_[i].name.job, 0, tasks_[i].name.task, std::string(kCpu), 0});
    for (const DeviceDescription& device : contacts_[i].devices)
      names.push_back(DeviceName::Parse(device.name));
  }
  return names;
}

void Roster::CheckAlive(int task, RunControl& control) {
  if (const std::optional<Error> error = loss()) throw Error(*error);
  const Contact before = Reach(task, control);
  if (!before.link->fault()) return;
  const Contact now = master_->Reach(tasks_[task], task == 0, {}, control);
  const bool has_restarted =
      now.devices.empty() || now.devices[0].incarnation != before.devices[0].incarnation;
  throw Aborted(tasks_[task].name.ToString(),
                has_restarted ? " has restarted, and lost its variables"
                              : " was cut off, and has dropped this session",
                ". Open a new session");
}

std::optional<Error> Roster::loss() const {
  const int task = reset_task_;
  if (task == kNone) return std::nullopt;
  return Aborted(tasks_[task].name.ToString(), " has been reset. Open a new session");
}

void Roster::Close() {
  master_->Remove(session_);
  std::unique_lock lock(mutex_);
  const std::vector<Contact> contacts = contacts_;
  lock.unlock();
  for (const Contact& contact : contacts) {
    if (contact.link != nullptr) contact.link->Send({Message::Kind::kCloseSession, session_});
  }
}

void Roster::OnMessage(const Link& link, const Message& /*message*/) {
  const std::scoped_lock lock(mutex_);
  for (int task = 0; task < std::ssize(contacts_); ++task) {
    if (contacts_[task].link.get() == &link) reset_task_ = task;
  }
}

}  // namespace headrace
