#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/distributed/inboxes.h"
#include "runtime/distributed/roster.h"
#include "runtime/prepared_signature.h"

namespace headrace {

// A signature whose partitions are registered with their workers. The master only starts a step and
// sees it end: all other messages go from one worker to the next. Safe to share between threads.
// NOLINTNEXTLINE(misc-multiple-inheritance): one base is an interface, and one a mixin.
class ClusterPlan final : public PreparedSignature,
                          public Master::Subject,
                          public std::enable_shared_from_this<ClusterPlan> {
 public:
  // One run. Unless it has been completed, destroying it aborts it.
  class Step {
   public:
    Step(std::shared_ptr<ClusterPlan> plan, int flags, RunControl& control);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step();

    void Enter(int entry, std::span<const Tensor> feeds);
    // Waits for the inputs of an exit. If it throws, the step has been aborted.
    std::vector<Tensor> Exit(int exit, RunControl& control);
    // After the exit of a whole run. Returns what the stages have reported.
    std::string Complete();

   private:
    friend class ClusterPlan;

    void Abort(bool waits);

    const std::shared_ptr<ClusterPlan> plan_;
    const uint64_t number_;
    const int flags_;
    bool is_over_ = false;
    // Guarded by the plan's lock.
    std::condition_variable changed_;
    Inboxes::Contents received_;
    std::optional<Error> error_;
    std::string metadata_;
    size_t missing_reports_;
  };

  // Needs the graph's lock.
  ClusterPlan(uint64_t owner, const Signature& signature, std::shared_ptr<Roster> roster);
  ~ClusterPlan() override;

  Master& master() const { return roster_->master(); }
  // Call it once, before any step. Only a graph of this process may call its functions.
  void Register(Partitioning partitioning, bool is_own_graph, RunControl& control);

  void OnMessage(const Link& link, const Message& message) override;
  void OnClosed(const Link& link, const Error& fault) override;

 private:
  // Step zero stands for all.
  void Fail(uint64_t step, const Error& error);

  const uint64_t id_;
  const std::shared_ptr<Roster> roster_;
  std::map<int, std::shared_ptr<Link>> links_;  // by task
  std::unordered_map<std::string, Link*> links_by_address_;
  std::vector<RoutedStage> entries_;
  Inboxes exits_;
  size_t num_stages_ = 0;
  std::atomic<uint64_t> last_step_ = 0;

  std::mutex mutex_;
  std::unordered_map<uint64_t, Step*> steps_;
};

}  // namespace headrace
