#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "graph/signature.h"
#include "runtime/execution.h"

namespace headrace {

// An execution that is driven by several calls. Its feeds, fetches and targets are channels of the
// rendezvous, so a feed that has not come yet is one more thing that segments wait for.
class PartialRun {
 public:
  // `owner` keeps the pool and the devices alive, and tells one session's runs from another's.
  PartialRun(std::shared_ptr<const void> owner, Signature signature,
             std::shared_ptr<const Plan> plan, ThreadPool& pool);

  const void* owner() const { return owner_.get(); }
  void Continue(const Graph& graph, const Signature& part, std::span<const Tensor> feeds,
                std::span<Tensor> fetches, RunControl& control);

 private:
  std::vector<int64_t> ChannelsOf(const Signature& part) const;

  std::shared_ptr<const void> owner_;
  Signature signature_;
  std::mutex mutex_;
  std::vector<bool> used_;  // by channel
  Workspace workspace_;
  Execution execution_;
};

}  // namespace headrace
