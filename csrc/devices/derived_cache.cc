#include "devices/derived_cache.h"

#include <algorithm>

#include "base/fork.h"
#include "base/tensor.h"

namespace headrace {

std::shared_ptr<const void> DerivedCache::Get(uint64_t layout, size_t bytes,
                                              FunctionRef<void(void*)> fill) {
  // Enough for a matrix that is used both plain and transposed, by wide and by narrow kernels.
  constexpr size_t kMostCopies = 4;
  const ForkSafeLock lock(mutex_);
  const uint64_t version = version_.load(std::memory_order_acquire);
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.layout == layout && entry.bytes == bytes; });
  std::shared_ptr<void> memory;
  if (found != entries_.end()) {
    if (found->version == version) return found->memory;
    // A stale copy is refilled in place, unless another run is still reading it.
    if (found->memory.use_count() == 1) memory = found->memory;
    entries_.erase(found);
  } else if (entries_.size() == kMostCopies) {
    entries_.erase(entries_.begin());
  }
  if (!memory) memory = AllocateBytes(bytes);
  fill(memory.get());
  entries_.push_back({layout, bytes, version, memory});
  return memory;
}

}  // namespace headrace
