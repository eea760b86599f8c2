#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "base/range_allocator.h"
#include "devices/gpu/stream.h"

namespace headrace::gpu {

// Cuts allocations out of a few large regions, since the driver's own are slow and make the host
// wait. It lives as long as any of them. Safe to share between threads.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  struct Policy {
    size_t limit = 0;
    bool reserves = false;  // takes all of the limit at once, in place of growing
    bool pools = true;      // or else each allocation is one of the driver's
  };

  MemoryPool(Stream& stream, Policy policy) : stream_(stream), policy_(policy) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  const Policy& policy() const { return policy_; }
  // Throws ResourceExhausted.
  std::shared_ptr<void> Allocate(size_t bytes);
  // Gives back the regions that are empty, and from now on each that becomes so.
  void Trim();

 private:
  struct Region {
    char* start;
    size_t size;
    RangeAllocator ranges;
    size_t used = 0;
  };
  using Regions = std::list<Region>;

  std::pair<Regions::iterator, size_t> Cut(size_t bytes);
  bool Grow(size_t bytes);
  void Free(Regions::iterator region, size_t offset, size_t bytes);
  void Release(Regions::iterator region);
  void ReleaseEmptyRegions();

  Stream& stream_;
  const Policy policy_;
  std::mutex mutex_;
  Regions regions_;
  size_t held_ = 0;
  bool keeps_empty_regions_ = policy_.pools;
};

}  // namespace headrace::gpu
