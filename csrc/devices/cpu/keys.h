// Elements as integer keys, so that one copy of a search or a sort serves every dtype.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/dtype.h"

namespace headrace {

inline constexpr DTypeSet kComparableTypes =
    kRealTypes | kQuantizedTypes | DTypeSet{DType::kBool, DType::kString};

// Keys are equal as their elements are. Both zeros have the key 0, and NaN has the largest.
using Key = int64_t;

// For plain elements. A complex number has two keys.
void WriteKeys(DType dtype, const void* data, std::span<Key> keys);
// For kComparableTypes: keys that are also ordered as their elements are. Those of strings can be
// compared only within one call.
void WriteOrderedKeys(DType dtype, const void* data, std::span<Key> keys);

// Numbers the distinct values of one dtype from 0, in the order in which it meets them.
class Numbering {
 public:
  explicit Numbering(DType dtype) : dtype_(dtype) {}

  // The elements must outlive this object.
  std::vector<int64_t> Number(const void* data, int64_t count);
  int64_t size() const { return size_; }

 private:
  DType dtype_;
  int64_t size_ = 0;
  std::unordered_map<Key, int64_t> by_key_;
  std::unordered_map<std::string_view, int64_t> by_string_;
};

}  // namespace headrace
