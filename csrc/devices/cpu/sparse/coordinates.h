// What the kernels of sparse tensors have in common.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "devices/kernel.h"

namespace headrace {

// The position of one element, or the dense shape.
using Point = std::span<const int64_t>;

// In row-major order. Both have one length.
inline std::strong_ordering Compare(Point a, Point b) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) return a[i] <=> b[i];
  }
  return std::strong_ordering::equal;
}

// A borrowed matrix with one point in each row.
class Coordinates {
 public:
  Coordinates(const int64_t* data, int64_t count, int64_t rank)
      : data_(data), count_(count), rank_(rank) {}
  Coordinates(const int64_t* data, const Shape& matrix)
      : Coordinates(data, matrix.dim(0), matrix.dim(1)) {}

  int64_t count() const { return count_; }
  int64_t rank() const { return rank_; }
  Point operator[](int64_t i) const { return {data_ + i * rank_, static_cast<size_t>(rank_)}; }

  // Throws InvalidArgument if a size is negative, or a point lies outside.
  void CheckWithin(Point dense_shape) const;
  // The numbers of the points in row-major order. Equal ones keep theirs.
  std::vector<int64_t> Order() const;
  Tensor Select(std::span<const int64_t> points) const;

 private:
  const int64_t* data_;
  int64_t count_;
  int64_t rank_;
};

struct SparseView {
  Coordinates indices;
  const void* values;
  Point shape;
};

// Where a kernel finds a sparse tensor: at the inputs first, first + step and first + 2 * step.
class SparseInput {
 public:
  SparseInput(const BindContext& b, int first, int step = 1);

  DType dtype() const { return dtype_; }
  // Checks that the indices lie within the dense shape.
  SparseView Read(const KernelContext& k) const;
  SparseView ReadUnchecked(const KernelContext& k) const;

 private:
  int first_;
  int step_;
  DType dtype_;
  Shape indices_;
};

// The numbers of the elements in each slice along axis 0.
std::vector<std::vector<int64_t>> MembersByRow(const SparseView& x);

Tensor Int64Vector(std::span<const int64_t> values);

}  // namespace headrace
