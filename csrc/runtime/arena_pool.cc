#include "runtime/arena_pool.h"

#include <utility>

#include "base/fork.h"
#include "base/tensor.h"

namespace headrace {

Arena ArenaPool::Take(size_t bytes) {
  {
    const ForkSafeLock lock(mutex_);
    for (size_t i = idle_.size(); i-- > 0;) {
      if (idle_[i].bytes < bytes) continue;
      Arena arena = std::move(idle_[i]);
      idle_.erase(idle_.begin() + static_cast<ptrdiff_t>(i));
      return arena;
    }
    // The new arena serves every plan that one of these did.
    if (!idle_.empty()) idle_.erase(idle_.begin());
  }
  return {AllocateBytes(bytes), bytes};
}

void ArenaPool::Give(Arena arena) {
  constexpr size_t kMostSpareBytes = size_t{256} << 20;
  const ForkSafeLock lock(mutex_);
  size_t spare = 0;
  for (const Arena& idle : idle_) spare += idle.bytes;
  while (spare > kMostSpareBytes) {
    spare -= idle_.front().bytes;
    idle_.erase(idle_.begin());
  }
  idle_.push_back(std::move(arena));
}

void ArenaPool::Clear() {
  const ForkSafeLock lock(mutex_);
  idle_.clear();
}

}  // namespace headrace
