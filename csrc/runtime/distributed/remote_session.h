#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/abstract_session.h"

namespace headrace {

// Makes an RPC to a MasterService, and returns the response. Zero is no timeout. It also takes the
// method "Attend" of master_service.h, which it may pass over.
using MasterChannel =
    std::function<std::string(std::string_view method, std::string request, int64_t timeout_ms)>;

// The client of a master in another process, which may be TensorFlow's. It sends the graph on first
// use, and before each later run what has been added since.
class RemoteSession final : public AbstractSession {
 public:
  // `config` is a serialized ConfigProto.
  RemoteSession(std::shared_ptr<Graph> graph, std::string target, std::string config,
                MasterChannel channel);

  std::vector<DeviceDescription> ListDevices() override;
  std::shared_ptr<PreparedSignature> Prepare(const Signature& signature,
                                             const RunOptions& options) override;
  void Run(PreparedSignature& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
           const RunOptions& options, RunReport* report) override;
  std::shared_ptr<PartialRun> StartPartialRun(const Signature& signature) override;
  void Close() override;

 private:
  class Names;
  class Partial;

  // Brings the master's graph up to date, and returns the start of a request about the session.
  std::string Synchronize();
  void RunStep(const Names& names, std::span<const Tensor> feeds, std::span<Tensor> fetches,
               RunOptions options, std::string_view partial_run, RunReport* report);

  const std::string target_;
  const std::string config_;
  const MasterChannel channel_;

  std::mutex sending_;  // held during the RPCs that change the graph
  int64_t version_ = 0;
  int nodes_sent_ = 0;
  std::mutex mutex_;
  std::string about_session_;  // empty until it has been created
};

}  // namespace headrace
