#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/distributed/inboxes.h"
#include "runtime/distributed/stage_program.h"

namespace headrace {

// Runs a worker's part of each step of one plan. A step begins here with whichever message for it
// comes first, and each stage starts when it has all of its own. Safe to share between threads.
class PartitionRunner : public std::enable_shared_from_this<PartitionRunner> {
 public:
  PartitionRunner(uint64_t plan, std::vector<RoutedStage> stages,
                  std::shared_ptr<const WorkerSession> session);

  void Receive(const Message& transfer);
  // Cancels the step, and answers the question once none of its stages is running.
  void Abort(const Message& question);
  // Cancels every step, and takes no more.
  void Close();
  // Tells the master, if a stage sends to that address: its messages may have been lost.
  void NoteLinkClosed(const std::string& address, const Error& fault);

 private:
  struct Step;
  struct Job {
    std::shared_ptr<Step> step;
    StageProgram* stage;
    std::vector<Tensor> feeds;
  };

  void Accept(const Message& transfer, std::vector<Job>& ready);
  // Only brief stages run on a thread that has other work.
  void Dispatch(std::vector<Job> ready, bool owns_thread);
  void Run(Job job, std::vector<Job>& ready);
  void Fail(uint64_t step, const Error& error);

  const uint64_t plan_;
  const std::shared_ptr<const WorkerSession> session_;
  std::deque<StageProgram> stages_;
  Inboxes inboxes_;
  std::set<std::string> addresses_;

  std::mutex mutex_;
  bool closed_ = false;
  std::unordered_map<uint64_t, std::shared_ptr<Step>> steps_;
  std::set<uint64_t> aborted_;  // lately: another worker's message for one may still be on its way
};

}  // namespace headrace
