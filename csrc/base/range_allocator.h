#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace headrace {

// Hands out offsets by best fit, in a range that starts at `base` and grows as needed. Sizes are
// rounded up to kAlignment.
class RangeAllocator {
 public:
  explicit RangeAllocator(size_t base = 0) : end_(base) {}

  static size_t RoundUp(size_t bytes);
  size_t end() const { return end_; }

  // Throws ResourceExhausted if the range overflows.
  size_t Allocate(size_t bytes);
  // Nothing if the range would have to grow.
  std::optional<size_t> AllocateWithin(size_t bytes);
  void Free(size_t offset, size_t bytes);

 private:
  void Add(size_t offset, size_t size);
  void Remove(size_t offset, size_t size);

  size_t end_;
  std::map<size_t, size_t> by_offset_;  // what is free
  std::set<std::pair<size_t, size_t>> by_size_;
};

}  // namespace headrace
