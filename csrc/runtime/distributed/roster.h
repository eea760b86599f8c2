#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/distributed/master.h"

namespace headrace {

// The tasks that one session may use, each known by its position. A task is reached when a run
// first needs it. The session's state there then lives as long as that link, so it is never
// replaced. Safe to share between threads.
class Roster final : public Master::Subject {
 public:
  static std::shared_ptr<Roster> Open(std::shared_ptr<Master> master,
                                      const SessionOptions& options);

  uint64_t session() const { return session_; }
  Master& master() const { return *master_; }
  // The first is the master's own.
  const std::vector<ClusterTask>& tasks() const { return tasks_; }
  bool isolates_state() const { return isolates_state_; }

  Contact Reach(int task, RunControl& control);
  // Those of the tasks that have been reached, and the first CPU of each other.
  std::vector<DeviceName> KnownDevices();
  // For a task that has been reached: throws Unavailable if it is gone, and Aborted if it is there
  // but has lost the session.
  void CheckAlive(int task, RunControl& control);
  // Aborted, if a task has been reset.
  std::optional<Error> loss() const;
  void Close();

  void OnMessage(const Link& link, const Message& message) override;
  void OnClosed(const Link& /*link*/, const Error& /*fault*/) override {}

  Roster(std::shared_ptr<Master> master, const SessionOptions& options);

 private:
  static constexpr int kNone = -1;

  const std::shared_ptr<Master> master_;
  const uint64_t session_;
  const bool is_propagated_;  // the cluster is the session's own, and names the tasks anew
  const bool isolates_state_;
  std::vector<ClusterTask> tasks_;
  std::atomic<int> reset_task_ = kNone;

  std::mutex mutex_;
  std::vector<Contact> contacts_;
};

}  // namespace headrace
