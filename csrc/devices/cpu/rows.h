// What the kernels that gather and scatter rows have in common.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/tensor.h"

namespace headrace {

// The elements of an int32 or int64 tensor.
class Indices {
 public:
  Indices(DType dtype, const void* data) : data_(data), is_wide_(dtype == DType::kInt64) {}

  int64_t operator[](int64_t i) const {
    return is_wide_ ? static_cast<const int64_t*>(data_)[i] : static_cast<const int32_t*>(data_)[i];
  }
  // Element i. Throws InvalidArgument unless it is in [0, limit).
  int64_t Checked(int64_t i, int64_t limit) const {
    const int64_t index = (*this)[i];
    if (index < 0 || index >= limit) ThrowOutOfRange(i, index, limit);
    return index;
  }
  // The row-major position of tuple number `tuple`, among those that fit `sizes`.
  int64_t CheckedTuple(int64_t tuple, const Dims& sizes) const {
    const auto depth = static_cast<int64_t>(sizes.size());
    int64_t position = 0;
    for (int64_t i = 0; i < depth; ++i) {
      position = position * sizes[i] + Checked(tuple * depth + i, sizes[i]);
    }
    return position;
  }

 private:
  [[noreturn]] static void ThrowOutOfRange(int64_t i, int64_t index, int64_t limit);

  const void* data_;
  bool is_wide_;
};

// Tensors seen as lists of rows that have `width` elements each.
class Rows {
 public:
  Rows(DType dtype, int64_t width)
      : dtype_(dtype), width_(width), bytes_(width * static_cast<int64_t>(SizeOf(dtype))) {}

  DType dtype() const { return dtype_; }
  int64_t width() const { return width_; }
  int64_t bytes() const { return bytes_; }
  double copy_nanos() const { return 2 + 0.05 * static_cast<double>(bytes_); }

  const void* At(const void* data, int64_t row) const {
    return static_cast<const std::byte*>(data) + row * bytes_;
  }
  void* At(void* data, int64_t row) const { return static_cast<std::byte*>(data) + row * bytes_; }

  // Rows at random places are asked for this far ahead of their use. The processor follows a long
  // one by itself.
  int64_t rows_ahead() const { return bytes_ > 128 ? 4 : 16; }
  void Prefetch(const void* data, int64_t row) const {
    const auto* start = static_cast<const std::byte*>(At(data, row));
    for (int64_t i = 0; i < std::min<int64_t>(bytes_, 512); i += 64) __builtin_prefetch(start + i);
  }

  void Copy(const void* from, int64_t from_row, void* to, int64_t to_row) const {
    // Strings and handles are larger than either of these.
    if (bytes_ == 4) {
      std::memcpy(At(to, to_row), At(from, from_row), 4);
    } else if (bytes_ == 8) {
      std::memcpy(At(to, to_row), At(from, from_row), 8);
    } else {
      CopyElements(dtype_, At(from, from_row), At(to, to_row), width_);
    }
  }

  // A new tensor of the given rows of `from`, each of which has the shape `row_shape`.
  Tensor Select(const void* from, std::span<const int64_t> rows, const Shape& row_shape = {}) const;

 private:
  DType dtype_;
  int64_t width_;
  int64_t bytes_;
};

}  // namespace headrace
