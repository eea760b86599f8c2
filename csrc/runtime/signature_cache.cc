#include "runtime/signature_cache.h"

#include <algorithm>
#include <optional>

#include "base/fork.h"

namespace headrace {

SignatureCache::Prepared SignatureCache::FindOrAdd(const Signature& signature,
                                                   FunctionRef<Prepared()> prepare) {
  constexpr size_t kMostSignatures = 128;
  // These go after the lock, since a plan may hold the host's functions.
  decltype(recent_) dropped;
  Prepared prepared;
  std::optional<ForkSafeLock> lock(std::in_place, mutex_);
  const auto found = std::ranges::find(
      recent_, signature, [](const auto& entry) -> const Signature& { return entry.first; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return found->second;
  }
  lock.reset();
  prepared = prepare();
  lock.emplace(mutex_);
  if (closed_) throw Cancelled("Session has been closed.");
  recent_.emplace_front(signature, prepared);
  if (recent_.size() > kMostSignatures)
    dropped.splice(dropped.end(), recent_, std::prev(recent_.end()));
  std::erase_if(all_, [](const auto& weak) { return weak.expired(); });
  all_.push_back(prepared);
  return prepared;
}

void SignatureCache::Close() {
  decltype(recent_) recent;
  decltype(all_) all;
  {
    const ForkSafeLock lock(mutex_);
    closed_ = true;
    recent.swap(recent_);
    all.swap(all_);
  }
  for (const std::weak_ptr<PreparedSignature>& weak : all) {
    if (const Prepared prepared = weak.lock()) prepared->Discard();
  }
}

}  // namespace headrace
