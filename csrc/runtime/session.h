#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "devices/device.h"
#include "graph/signature.h"
#include "runtime/options.h"

namespace headrace {

class PartialRun;
class PreparedRun;

// Runs parts of a graph, and holds its variables and queues. Any number of threads may call any
// method at once, and the graph may grow meanwhile. A run that throws leaves the session usable.
class Session {
 public:
  Session(std::shared_ptr<Graph> graph, const SessionOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const std::vector<Device>& devices() const;

  // Compiles a signature, or finds it in a bounded cache. Keeping the result saves the look-up. It
  // may outlive the session, but only this session can run it. Compiling computes what is constant,
  // which `options` can end as they end a run.
  std::shared_ptr<PreparedRun> Prepare(const Signature& signature, const RunOptions& options = {});
  // Describes the plan for feeds of these types, for people.
  std::string Explain(const Signature& signature, std::span<const Tensor> feeds);

  // `feeds` and `fetches` are in the signature's order. Feeds are only borrowed, and never written.
  // Each fetched tensor is the caller's alone. A fetch that is present already is filled, and so
  // must have the result's type, start at kAlignment, and overlap no other feed or fetch.
  void Run(PreparedRun& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
           const RunOptions& options = {}, RunReport* report = nullptr);

  // A run whose feeds are given, and whose fetches and targets are asked for, over several calls.
  // Each node still runs once. A call that could not finish with the feeds so far is refused.
  std::shared_ptr<PartialRun> StartPartialRun(const Signature& signature);
  void ContinuePartialRun(PartialRun& run, const Signature& part, std::span<const Tensor> feeds,
                          std::span<Tensor> fetches, const RunOptions& options = {});

  // Cancels the runs in progress, refuses later ones, and frees the session's state.
  void Close();

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace headrace
