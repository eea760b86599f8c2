#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/cancellation.h"
#include "runtime/options.h"
#include "runtime/prepared_signature.h"

namespace headrace {

class PartialRun;

// Runs parts of a graph: in this process, on a cluster, or through a master elsewhere. Any number
// of threads may call any method at once, and the graph may grow meanwhile. A run that throws
// leaves the session usable.
class AbstractSession {
 public:
  AbstractSession(const AbstractSession&) = delete;
  AbstractSession& operator=(const AbstractSession&) = delete;
  virtual ~AbstractSession() = default;

  Graph& graph() const { return *graph_; }
  virtual std::vector<DeviceDescription> ListDevices() = 0;

  // Compiles a signature, or finds it in a bounded cache. Keeping the result saves the look-up. It
  // may outlive the session, but only this session can run it. Compiling computes what is constant,
  // which `options` can end as they end a run.
  virtual std::shared_ptr<PreparedSignature> Prepare(const Signature& signature,
                                                     const RunOptions& options) = 0;
  // Describes the plan for feeds of these types, for people.
  virtual std::string Explain(const Signature& signature, std::span<const Tensor> feeds);

  // `feeds` and `fetches` are in the signature's order. Feeds are only borrowed, and never written.
  // Each fetched tensor is the caller's alone. A fetch that is present already is filled, and so
  // must have the result's type, start at kAlignment, and overlap no other feed or fetch.
  virtual void Run(PreparedSignature& prepared, std::span<const Tensor> feeds,
                   std::span<Tensor> fetches, const RunOptions& options, RunReport* report) = 0;

  // A run whose feeds are given, and whose fetches and targets are asked for, over several calls.
  // Each node still runs once. A call that could not finish with the feeds so far is refused.
  virtual std::shared_ptr<PartialRun> StartPartialRun(const Signature& signature) = 0;
  void ContinuePartialRun(PartialRun& run, const Signature& part, std::span<const Tensor> feeds,
                          std::span<Tensor> fetches, const RunOptions& options = {});

  // Cancels the runs in progress, refuses later ones, and frees the session's state.
  virtual void Close() = 0;

 protected:
  AbstractSession(std::shared_ptr<Graph> graph, int64_t timeout_ms);

  // No two sessions of a process have the same, even in turn.
  uint64_t id() const { return id_; }
  // For a run that sets none.
  int64_t timeout_ms() const { return timeout_ms_; }
  Cancellation& closed() { return closed_; }

  // These throw if the session is closed, or if the argument is not its own.
  void CheckRunnable(const Signature& signature) const;
  void CheckRunnable(const PreparedSignature& prepared, std::span<const Tensor> feeds,
                     size_t num_fetches) const;
  void CheckOpen() const;

 private:
  std::shared_ptr<Graph> graph_;
  uint64_t id_;
  int64_t timeout_ms_;
  Cancellation closed_;
};

}  // namespace headrace
