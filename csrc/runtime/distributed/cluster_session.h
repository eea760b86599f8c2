#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "runtime/abstract_session.h"
#include "runtime/distributed/cluster_plan.h"
#include "runtime/placement_log.h"
#include "runtime/signature_cache.h"

namespace headrace {

// A session whose master is in this process. Its state lies with the workers.
class ClusterSession final : public AbstractSession {
 public:
  // `config` is a serialized ConfigProto. `is_own_graph` is false for a client's in another
  // process.
  static std::unique_ptr<ClusterSession> Open(std::shared_ptr<Master> master,
                                              std::shared_ptr<Graph> graph, std::string_view target,
                                              std::string_view config, bool is_own_graph);
  ClusterSession(std::shared_ptr<Master> master, std::shared_ptr<Graph> graph,
                 SessionOptions options, bool is_own_graph);
  ~ClusterSession() override;

  std::vector<DeviceDescription> ListDevices() override;
  std::shared_ptr<PreparedSignature> Prepare(const Signature& signature,
                                             const RunOptions& options) override;
  void Run(PreparedSignature& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
           const RunOptions& options, RunReport* report) override;
  std::shared_ptr<PartialRun> StartPartialRun(const Signature& signature) override;
  void Close() override;

 private:
  std::shared_ptr<ClusterPlan> Compile(const Signature& signature, bool partial,
                                       RunControl& control);
  std::optional<Partitioning> TryToPartition(const Signature& signature, bool partial,
                                             RunControl& control);
  void ReachTasksForDevices(const Signature& signature, RunControl& control);

  const SessionOptions options_;
  const bool is_own_graph_;
  const std::shared_ptr<Roster> roster_;
  PlacementLog log_;
  SignatureCache signatures_;
};

}  // namespace headrace
