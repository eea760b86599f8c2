#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/distributed/cluster.h"
#include "runtime/distributed/network.h"
#include "runtime/run_control.h"

namespace headrace {

// How often a wait for another task looks whether its run should stop.
inline constexpr auto kWatchPeriod = std::chrono::milliseconds(20);

// Throws the answer's error, or what ends the run.
Message AwaitAnswer(std::future<Message> answer, RunControl& control);

// A task that has been reached.
struct Contact {
  std::shared_ptr<Link> link;
  std::vector<DeviceDescription> devices;
};

// What the sessions of one server share: the way to the other tasks, and the way back from them.
// Safe to share between threads.
class Master {
 public:
  // A plan or a session, which the messages about it go to.
  class Subject {
   public:
    virtual void OnMessage(const Link& link, const Message& message) = 0;
    virtual void OnClosed(const Link& link, const Error& fault) = 0;

   protected:
    ~Subject() = default;
  };

  Master(ServerOptions options, std::shared_ptr<Network> network);

  const ServerOptions& options() const { return options_; }
  // Whether a fork has left this process without the server's threads. Nothing else may be called
  // then, since one of them may have held a lock.
  bool is_orphaned() const;
  void CheckUsable() const;

  // Tries for as long as `patience` allows, and then throws Unavailable.
  Contact Reach(const ClusterTask& task, bool is_own, std::chrono::milliseconds patience,
                RunControl& control);
  // Clears containers on the tasks that the filters allow, which ends every session there.
  void Reset(std::span<const std::string> containers, std::span<const std::string> filters,
             RunControl& control);

  void Add(uint64_t id, std::weak_ptr<Subject> subject);
  void Remove(uint64_t id);
  void OnMessage(const Link& link, const Message& message);
  void OnClosed(const Link& link, const Error& fault);

 private:
  const ServerOptions options_;
  const std::shared_ptr<Network> network_;
  const uint64_t fork_depth_;

  std::mutex mutex_;
  std::unordered_map<uint64_t, std::weak_ptr<Subject>> subjects_;
};

// `fault`, as the reason why a task cannot be used.
Error Unreachable(const ClusterTask& task, const Error& fault);

}  // namespace headrace
