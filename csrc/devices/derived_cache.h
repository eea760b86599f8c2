#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "base/function_ref.h"

namespace headrace {

// Copies of one constant or variable in the layouts that kernels prefer, such as a packed matrix.
// Every plan that reads the value shares them. Safe to share between threads.
class DerivedCache {
 public:
  // `bytes` of memory that `fill` has derived from the current value. `layout` tells copies apart,
  // so it must cover everything else that `fill` depends on.
  std::shared_ptr<const void> Get(uint64_t layout, size_t bytes, FunctionRef<void(void*)> fill);

  // Call this after the value has changed.
  void Invalidate() { version_.fetch_add(1, std::memory_order_release); }

 private:
  struct Entry {
    uint64_t layout;
    size_t bytes;
    uint64_t version;
    std::shared_ptr<void> memory;
  };

  std::atomic<uint64_t> version_ = 0;
  std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace headrace
