#include "devices/cpu/sparse/coordinates.h"

#include <algorithm>
#include <numeric>

#include "devices/cpu/rows.h"

namespace headrace {

void Coordinates::CheckWithin(Point dense_shape) const {
  for (const int64_t size : dense_shape) {
    if (size < 0)
      throw InvalidArgument("The dense shape ", Dims(dense_shape), " has a negative size");
  }
  for (int64_t i = 0; i < count_; ++i) {
    const Point point = (*this)[i];
    for (int64_t axis = 0; axis < rank_; ++axis) {
      if (point[axis] < 0 || point[axis] >= dense_shape[axis]) {
        throw InvalidArgument("indices[", i, "] = ", Dims(point), " is outside the shape ",
                              Dims(dense_shape));
      }
    }
  }
}

std::vector<int64_t> Coordinates::Order() const {
  std::vector<int64_t> order(count_);
  std::iota(order.begin(), order.end(), 0);
  const auto comes_first = [&](int64_t a, int64_t b) {
    const std::strong_ordering ordering = Compare((*this)[a], (*this)[b]);
    return ordering == 0 ? a < b : ordering < 0;
  };
  if (!std::is_sorted(order.begin(), order.end(), comes_first)) {
    std::sort(order.begin(), order.end(), comes_first);
  }
  return order;
}

Tensor Coordinates::Select(std::span<const int64_t> points) const {
  return Rows(DType::kInt64, rank_).Select(data_, points, {rank_});
}

SparseInput::SparseInput(const BindContext& b, int first, int step)
    : first_(first),
      step_(step),
      dtype_(b.input(first + step).dtype),
      indices_(b.input_shape(first)) {}

SparseView SparseInput::Read(const KernelContext& k) const {
  const SparseView x = ReadUnchecked(k);
  x.indices.CheckWithin(x.shape);
  return x;
}

SparseView SparseInput::ReadUnchecked(const KernelContext& k) const {
  const Coordinates indices(k.input<int64_t>(first_), indices_);
  const Point shape(k.input<int64_t>(first_ + 2 * step_), indices.rank());
  return {indices, k.input(first_ + step_), shape};
}

std::vector<std::vector<int64_t>> MembersByRow(const SparseView& x) {
  std::vector<std::vector<int64_t>> members(x.shape[0]);
  for (int64_t i = 0; i < x.indices.count(); ++i) members[x.indices[i][0]].push_back(i);
  return members;
}

Tensor Int64Vector(std::span<const int64_t> values) {
  return Tensor::FromInts(DType::kInt64, {std::ssize(values)}, values);
}

}  // namespace headrace
