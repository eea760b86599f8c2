#include "runtime/local_partial_run.h"

#include <algorithm>
#include <utility>

namespace headrace {

LocalPartialRun::LocalPartialRun(uint64_t owner, Signature signature,
                                 std::shared_ptr<const Plan> plan,
                                 std::shared_ptr<Executor> executor)
    : PartialRun(owner, std::move(signature)),
      executor_(std::move(executor)),
      workspace_(std::move(plan)),
      execution_(workspace_, executor_->pool) {
  ArenaPool unshared;  // the arena stays with this run for as long as it lasts
  workspace_.Begin({}, {}, unshared);
}

void LocalPartialRun::Exchange(const Signature& /*part*/, std::span<const int64_t> channels,
                               std::span<const Tensor> feeds, std::span<Tensor> fetches,
                               RunControl& control) {
  Rendezvous& rendezvous = execution_.rendezvous();
  for (size_t i = 0; i < feeds.size(); ++i) rendezvous.Send(channels[i], feeds[i].Clone());
  const auto results = channels.subspan(feeds.size());
  execution_.Drive(control, [&] {
    return std::ranges::all_of(results,
                               [&](int64_t channel) { return rendezvous.HasArrived(channel); });
  });
  workspace_.FinishGpus();
  for (size_t i = 0; i < fetches.size(); ++i)
    fetches[i] = rendezvous.TryReceive(results[i]).value_or(Tensor());
}

}  // namespace headrace
