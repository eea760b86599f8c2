#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

namespace headrace {

struct Arena {
  std::shared_ptr<void> memory;
  size_t bytes = 0;
};

// The arenas that no run is using. All the plans of a session share them, so that a thousand feed
// shapes need no more memory than the largest. Safe to share between threads.
class ArenaPool {
 public:
  Arena Take(size_t bytes);
  // Keeps this one, and older ones up to a limit in bytes.
  void Give(Arena arena);
  void Clear();

 private:
  std::mutex mutex_;
  std::vector<Arena> idle_;  // the most recently used is last
};

}  // namespace headrace
