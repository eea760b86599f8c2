#include "runtime/abstract_session.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/partial_run.h"

namespace headrace {
namespace {

std::atomic<uint64_t> last_id = PreparedSignature::kNoOwner;

}  // namespace

AbstractSession::AbstractSession(std::shared_ptr<Graph> graph, int64_t timeout_ms)
    : graph_(std::move(graph)), id_(++last_id), timeout_ms_(timeout_ms) {}

std::string AbstractSession::Explain(const Signature& /*signature*/,
                                     std::span<const Tensor> /*feeds*/) {
  throw Unimplemented("Only a session without a target can explain its plans");
}

void AbstractSession::ContinuePartialRun(PartialRun& run, const Signature& part,
                                         std::span<const Tensor> feeds, std::span<Tensor> fetches,
                                         const RunOptions& options) {
  CheckRunnable(part);
  if (run.owner() != id_) throw InvalidArgument("The partial run was started by another session");
  RunControl control(closed_, options, timeout_ms_, nullptr);
  run.Continue(*graph_, part, feeds, fetches, control);
}

void AbstractSession::CheckOpen() const {
  if (closed_.requested()) throw Cancelled("Session has been closed.");
}

void AbstractSession::CheckRunnable(const Signature& signature) const {
  CheckOpen();
  const auto check = [&](Node* node) {
    if (node == nullptr || &node->graph() != graph_.get())
      throw InvalidArgument("A feed, fetch or target is not part of the session's graph");
    return node;
  };
  for (const Output& feed : signature.feeds) check(feed.node)->output(feed.index);
  for (const Output& fetch : signature.fetches) check(fetch.node)->output(fetch.index);
  std::ranges::for_each(signature.targets, check);
}

void AbstractSession::CheckRunnable(const PreparedSignature& prepared,
                                    std::span<const Tensor> feeds, size_t num_fetches) const {
  CheckOpen();
  if (prepared.owner() != id_) throw InvalidArgument("The run was prepared by another session");
  prepared.CheckArguments(feeds, num_fetches);
}

}  // namespace headrace
