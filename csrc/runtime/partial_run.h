#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "graph/signature.h"
#include "runtime/run_control.h"

namespace headrace {

// A run that is driven by several calls. The feeds, fetches and targets of its signature are its
// channels, in that order, and each is used once.
class PartialRun {
 public:
  PartialRun(uint64_t owner, Signature signature);
  PartialRun(const PartialRun&) = delete;
  PartialRun& operator=(const PartialRun&) = delete;
  virtual ~PartialRun() = default;

  // Tells one session's runs from another's.
  uint64_t owner() const { return owner_; }
  // Whether every fetch and target has been asked for.
  bool is_spent();
  void Continue(const Graph& graph, const Signature& part, std::span<const Tensor> feeds,
                std::span<Tensor> fetches, RunControl& control);

 private:
  // Gives the feeds, and waits for the rest of `part`, which has these channels. A fetch that is on
  // a branch not taken stays absent.
  virtual void Exchange(const Signature& part, std::span<const int64_t> channels,
                        std::span<const Tensor> feeds, std::span<Tensor> fetches,
                        RunControl& control) = 0;
  std::vector<int64_t> ChannelsOf(const Signature& part) const;

  uint64_t owner_;
  Signature signature_;
  std::mutex mutex_;
  std::vector<bool> used_;  // by channel
};

}  // namespace headrace
