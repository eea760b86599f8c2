#include "devices/gpu/memory_pool.h"

#include <algorithm>

#include "base/status.h"

namespace headrace::gpu {
namespace {

// What cuBLAS's fastest kernels want.
constexpr size_t kAlignment = 256;
constexpr size_t kSmallestRegion = size_t{2} << 20;
constexpr size_t kLargestUsualRegion = size_t{1} << 30;

}  // namespace

MemoryPool::~MemoryPool() { ReleaseEmptyRegions(); }

std::shared_ptr<void> MemoryPool::Allocate(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  if (policy_.pools) bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  const auto [region, offset] = Cut(bytes);
  return {region->start + offset, [pool = shared_from_this(), region, offset, bytes](void*) {
            pool->Free(region, offset, bytes);
          }};
}

std::pair<MemoryPool::Regions::iterator, size_t> MemoryPool::Cut(size_t bytes) {
  const ForkSafeLock lock(mutex_);
  for (auto region = regions_.begin(); policy_.pools && region != regions_.end(); ++region) {
    if (const std::optional<size_t> offset = region->ranges.AllocateWithin(bytes)) {
      region->used += bytes;
      return {region, *offset};
    }
  }
  // The empty ones are too small, and would only pile up as sizes grow.
  if (policy_.pools) ReleaseEmptyRegions();
  if (!Grow(bytes)) {
    size_t used = 0;
    for (const Region& region : regions_) used += region.used;
    throw ResourceExhausted("OOM when allocating ", bytes, " bytes on the GPU. The session uses ",
                            used, " there, and may use ", policy_.limit, '.');
  }
  const auto region = std::prev(regions_.end());
  region->used = bytes;
  return {region, *region->ranges.AllocateWithin(bytes)};
}

// Asks for less and less, since others may be using the device, or it may limit an allocation.
bool MemoryPool::Grow(size_t bytes) {
  const size_t room = policy_.limit - held_;
  if (bytes > room) return false;
  const size_t usual =
      policy_.reserves ? room
                       : std::min(std::clamp(held_, kSmallestRegion, kLargestUsualRegion), room);
  for (size_t size = policy_.pools ? usual : 0;; size /= 2) {
    size = std::max(size / kAlignment * kAlignment, bytes);
    if (void* start = stream_.Allocate(size)) {
      Region& region = regions_.emplace_back(static_cast<char*>(start), size, RangeAllocator());
      region.ranges.Free(region.ranges.Allocate(size), size);
      held_ += size;
      return true;
    }
    if (size == bytes) return false;
  }
}

void MemoryPool::Free(Regions::iterator region, size_t offset, size_t bytes) {
  const ForkSafeLock lock(mutex_);
  region->ranges.Free(offset, bytes);
  region->used -= bytes;
  if (region->used == 0 && !keeps_empty_regions_) Release(region);
}

void MemoryPool::Release(Regions::iterator region) {
  stream_.Free(region->start);
  held_ -= region->size;
  regions_.erase(region);
}

void MemoryPool::ReleaseEmptyRegions() {
  for (auto next = regions_.begin(); next != regions_.end();) {
    if (const auto region = next++; region->used == 0) Release(region);
  }
}

void MemoryPool::Trim() {
  const ForkSafeLock lock(mutex_);
  keeps_empty_regions_ = false;
  ReleaseEmptyRegions();
}

}  // namespace headrace::gpu
