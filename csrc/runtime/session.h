#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/abstract_session.h"

namespace headrace {

// A session on the devices of this process, which holds its own variables and queues.
class Session final : public AbstractSession {
 public:
  Session(std::shared_ptr<Graph> graph, const SessionOptions& options);
  ~Session() override;

  std::vector<DeviceDescription> ListDevices() override;
  std::shared_ptr<PreparedSignature> Prepare(const Signature& signature,
                                             const RunOptions& options = {}) override;
  std::string Explain(const Signature& signature, std::span<const Tensor> feeds) override;
  void Run(PreparedSignature& prepared, std::span<const Tensor> feeds, std::span<Tensor> fetches,
           const RunOptions& options = {}, RunReport* report = nullptr) override;
  std::shared_ptr<PartialRun> StartPartialRun(const Signature& signature) override;
  void Close() override;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace headrace
