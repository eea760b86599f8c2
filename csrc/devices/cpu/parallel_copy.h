#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/copy_bytes.h"
#include "base/thread_pool.h"

namespace headrace {

// Threads take the same parts as they do of most kernels' results, which are then in their caches.
inline void CopyInParallel(void* to, const void* from, size_t bytes, ThreadPool& pool) {
  constexpr size_t kLeastBytes = 16 << 10;
  constexpr double kNanosPerByte = 0.3;  // if it comes from another core, or from memory
  if (bytes < kLeastBytes) return CopyBytes(to, from, bytes);
  pool.ParallelRanges(static_cast<int64_t>(bytes), kNanosPerByte, [&](int64_t begin, int64_t end) {
    std::memcpy(static_cast<char*>(to) + begin, static_cast<const char*>(from) + begin,
                end - begin);
  });
}

}  // namespace headrace
