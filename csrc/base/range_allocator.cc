#include "base/range_allocator.h"

#include <algorithm>

#include "base/status.h"
#include "base/tensor.h"

namespace headrace {

size_t RangeAllocator::RoundUp(size_t bytes) {
  return std::max(kAlignment, (bytes + kAlignment - 1) / kAlignment * kAlignment);
}

std::optional<size_t> RangeAllocator::AllocateWithin(size_t bytes) {
  bytes = RoundUp(bytes);
  const auto fit = by_size_.lower_bound({bytes, 0});
  if (fit == by_size_.end()) return std::nullopt;
  const auto [size, offset] = *fit;
  Remove(offset, size);
  if (size > bytes) Add(offset + bytes, size - bytes);
  return offset;
}

size_t RangeAllocator::Allocate(size_t bytes) {
  if (const std::optional<size_t> offset = AllocateWithin(bytes)) return *offset;
  size_t offset = end_;
  if (!by_offset_.empty()) {
    const auto [last, size] = *by_offset_.rbegin();
    if (last + size == end_) Remove(offset = last, size);
  }
  if (__builtin_add_overflow(offset, RoundUp(bytes), &end_))
    throw ResourceExhausted("OOM when planning a run");
  return offset;
}

void RangeAllocator::Free(size_t offset, size_t bytes) {
  bytes = RoundUp(bytes);
  if (const auto next = by_offset_.find(offset + bytes); next != by_offset_.end()) {
    bytes += next->second;
    Remove(next->first, next->second);
  }
  if (const auto next = by_offset_.lower_bound(offset); next != by_offset_.begin()) {
    const auto [previous, size] = *std::prev(next);
    if (previous + size == offset) {
      Remove(offset = previous, size);
      bytes += size;
    }
  }
  Add(offset, bytes);
}

void RangeAllocator::Add(size_t offset, size_t size) {
  by_offset_.emplace(offset, size);
  by_size_.emplace(size, offset);
}

void RangeAllocator::Remove(size_t offset, size_t size) {
  by_offset_.erase(offset);
  by_size_.erase({size, offset});
}

}  // namespace headrace
