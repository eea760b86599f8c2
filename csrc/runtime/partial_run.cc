#include "runtime/partial_run.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/compile.h"
#include "runtime/prepared_signature.h"

namespace headrace {
namespace {

std::string NameOf(const Output& tensor) { return tensor.name(); }
std::string NameOf(const Node* node) { return node->name(); }

// Appends the channel of each of `asked`. Those of `declared` start at `first`.
template <typename T>
void FindChannels(const std::vector<T>& asked, const std::vector<T>& declared, int64_t first,
                  const char* kind, const std::vector<bool>& used, std::vector<int64_t>& channels) {
  for (const T& item : asked) {
    const auto found = std::ranges::find(declared, item);
    if (found == declared.end()) {
      throw InvalidArgument("The ", kind, ' ', NameOf(item),
                            " was not specified in partial_run_setup.");
    }
    const int64_t channel = first + (found - declared.begin());
    if (used[channel] || std::ranges::count(channels, channel) > 0) {
      throw InvalidArgument("The ", kind, ' ', NameOf(item),
                            " has already been used in this partial run.");
    }
    channels.push_back(channel);
  }
}

}  // namespace

PartialRun::PartialRun(uint64_t owner, Signature signature)
    : owner_(owner),
      signature_(std::move(signature)),
      used_(signature_.feeds.size() + signature_.fetches.size() + signature_.targets.size()) {}

bool PartialRun::is_spent() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock.owns_lock() &&
         std::all_of(used_.begin() + std::ssize(signature_.feeds), used_.end(), std::identity());
}

std::vector<int64_t> PartialRun::ChannelsOf(const Signature& part) const {
  const int64_t first_fetch = std::ssize(signature_.feeds);
  const int64_t first_target = first_fetch + std::ssize(signature_.fetches);
  std::vector<int64_t> channels;
  FindChannels(part.feeds, signature_.feeds, 0, "feed", used_, channels);
  FindChannels(part.fetches, signature_.fetches, first_fetch, "fetch", used_, channels);
  FindChannels(part.targets, signature_.targets, first_target, "target", used_, channels);
  for (const Output& feed : FeedsNeeded({signature_.feeds, part.fetches, part.targets})) {
    const int64_t channel = std::ranges::find(signature_.feeds, feed) - signature_.feeds.begin();
    if (!used_[channel] && std::ranges::count(channels, channel) == 0) {
      throw InvalidArgument(
          "The fetches can't be computed from the feeds that have been fed so far: they need ",
          feed.name());
    }
  }
  return channels;
}

void PartialRun::Continue(const Graph& graph, const Signature& part, std::span<const Tensor> feeds,
                          std::span<Tensor> fetches, RunControl& control) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock())
    throw FailedPrecondition("Another call is already continuing this partial run");
  if (feeds.size() != part.feeds.size() || fetches.size() != part.fetches.size()) {
    throw InvalidArgument("The feeds and fetches do not match their names in number");
  }
  std::vector<int64_t> channels;
  {
    const auto graph_lock = graph.Lock();
    channels = ChannelsOf(part);
    for (size_t i = 0; i < feeds.size(); ++i)
      CheckFeed(part.feeds[i].name(), BaseType(part.feeds[i].dtype()), feeds[i]);
  }
  for (const int64_t channel : channels) used_[channel] = true;
  Exchange(part, channels, feeds, fetches, control);
  for (size_t i = 0; i < fetches.size(); ++i) {
    if (!fetches[i].present())
      throw InvalidArgument("Fetch ", i, " is on a branch that was not taken");
  }
}

}  // namespace headrace
