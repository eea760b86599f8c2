// The parts in which checkpoints hold partitioned variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/tensor.h"

namespace headrace {

// A box inside a tensor. Whatever makes one checks that it fits, and throws InvalidArgument.
class TensorSlice {
 public:
  TensorSlice() = default;
  // All of a tensor.
  explicit TensorSlice(const Shape& whole);
  // From an op's input: the whole's sizes, then each axis as "start,length" or "-". The last three
  // rows of a 5 by 2 matrix are "5 2 2,3:-". An empty text gives nothing.
  static std::optional<TensorSlice> Parse(std::string_view text);
  // From a TensorSliceProto.
  static TensorSlice Decode(std::string_view message, const Shape& whole);

  const Shape& whole() const { return whole_; }
  const Shape& shape() const { return shape_; }
  bool is_whole() const { return shape_ == whole_; }
  bool operator==(const TensorSlice& other) const {
    return starts_ == other.starts_ && shape_ == other.shape_;
  }

  std::string Encode() const;
  // The key under which a table holds this slice of the tensor `name`.
  std::string Key(std::string_view name) const;

  // These two take another slice of the same tensor.
  int64_t CountShared(const TensorSlice& other) const;
  // Given this slice's elements [first, first + count), copies those that `other` has too.
  void CopyShared(DType dtype, const void* from, int64_t first, int64_t count,
                  const TensorSlice& other, void* to) const;

 private:
  static constexpr int64_t kWholeAxis = -1;

  TensorSlice(const Shape& whole, Dims starts, Dims lengths);

  Shape whole_;
  Shape shape_;
  Dims starts_;
  Dims lengths_;  // as they were given, since a key tells kWholeAxis from the axis's size
};

}  // namespace headrace
