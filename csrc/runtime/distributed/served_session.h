#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/distributed/cluster_session.h"

namespace headrace {

// The session of a client in another process. Its methods are the RPCs of their names: each takes
// the serialized request, and returns the response, unless that is empty. Safe to share between
// threads.
class ServedSession {
 public:
  ServedSession(const std::shared_ptr<Master>& master, std::string_view graph_def,
                std::string_view target, std::string_view config);

  std::string ExtendSession(std::string_view request);
  std::string ListDevices();
  std::string PartialRunSetup(std::string_view request);
  std::string RunStep(std::string_view request, Cancellation& cancelled);
  std::string MakeCallable(std::string_view request, Cancellation& cancelled);
  std::string RunCallable(std::string_view request, Cancellation& cancelled);
  void ReleaseCallable(std::string_view request);
  void Close() { session_->Close(); }

 private:
  struct Callable {
    std::shared_ptr<PreparedSignature> prepared;
    RunOptions options;
  };

  void Import(std::string_view graph_def);
  Output TensorNamed(std::string_view name) const;
  Node* TargetNamed(std::string_view name) const;
  void Continue(const std::string& handle, const Signature& part, std::span<const Tensor> feeds,
                std::span<Tensor> fetches, const RunOptions& options);

  const size_t most_message_bytes_;
  const std::unique_ptr<ClusterSession> session_;

  std::mutex mutex_;
  int64_t version_ = 0;
  int64_t last_handle_ = 0;
  std::map<std::string, std::shared_ptr<PartialRun>> partial_runs_;
  std::map<int64_t, Callable> callables_;
};

}  // namespace headrace
