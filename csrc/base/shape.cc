#include "base/shape.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

void CheckRank(int64_t rank) {
  if (rank < 0 || rank > kMaxRank) {
    throw InvalidArgument("A rank must be between 0 and ", kMaxRank, ", but is ", rank);
  }
}

bool AreCompatible(int64_t a, int64_t b) { return a == b || a == kUnknownDim || b == kUnknownDim; }

}  // namespace

Shape::Shape(Dims dims) : dims_(std::move(dims)) {
  CheckRank(static_cast<int64_t>(dims_.size()));
  // Zeros are left out of the overflow check, so that the product of any of the sizes fits.
  int64_t product = 1;
  int64_t smallest = 1;
  for (const int64_t size : dims_) {
    if (size < kUnknownDim) throw InvalidArgument("Dimension ", size, " must be >= 0");
    smallest = std::min(smallest, size);
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      throw InvalidArgument("Shape ", dims_, " has more than 2**63 - 1 elements");
    }
  }
  num_elements_ = smallest > 0 ? product : smallest;
}

Shape Shape::Unknown() {
  Shape shape;
  shape.has_rank_ = false;
  shape.num_elements_ = kUnknownDim;
  return shape;
}

Shape Shape::UnknownOfRank(int64_t rank) {
  CheckRank(rank);
  return Shape(Dims(static_cast<size_t>(rank), kUnknownDim));
}

int64_t Shape::dim(int64_t axis) const {
  return has_rank_ ? dims_[CanonicalAxis(axis, rank())] : kUnknownDim;
}

Shape Shape::Slice(int64_t begin, int64_t end) const {
  if (!has_rank_) return Unknown();
  const int64_t first = begin < 0 ? begin + rank() : begin;
  const int64_t last = end < 0 ? end + rank() : end;
  if (first < 0 || first > last || last > rank()) {
    throw InvalidArgument("Shape ", *this, " has no axes ", begin, " to ", end);
  }
  return Shape(Dims(std::span(dims_.begin() + first, dims_.begin() + last)));
}

Shape Shape::Slice(int64_t begin) const { return Slice(begin, rank()); }

Shape Shape::Concat(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_) return Unknown();
  Dims dims = dims_;
  dims.append(other.dims_);
  return Shape(std::move(dims));
}

Shape Shape::WithDim(int64_t axis, int64_t size) const {
  if (!has_rank_) return Unknown();
  Dims dims = dims_;
  dims[CanonicalAxis(axis, rank())] = size;
  return Shape(std::move(dims));
}

Shape Shape::WithRank(int64_t rank) const {
  if (!has_rank_) return UnknownOfRank(rank);
  if (this->rank() != rank) {
    throw InvalidArgument("Shape must be rank ", rank, " but is rank ", this->rank());
  }
  return *this;
}

Shape Shape::WithRankAtLeast(int64_t rank) const {
  if (has_rank_ && this->rank() < rank) {
    throw InvalidArgument("Shape must be at least rank ", rank, " but is rank ", this->rank());
  }
  return *this;
}

Shape Shape::WithRankAtMost(int64_t rank) const {
  if (has_rank_ && this->rank() > rank) {
    throw InvalidArgument("Shape must be at most rank ", rank, " but is rank ", this->rank());
  }
  return *this;
}

Shape Shape::Merge(const Shape& other) const {
  if (!has_rank_) return other;
  if (!other.has_rank_) return *this;
  if (rank() != other.rank()) {
    throw InvalidArgument("Shapes must be equal rank, but are ", rank(), " and ", other.rank());
  }
  Dims dims = dims_;
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = MergeDims(dims[i], other.dims_[i]);
  return Shape(std::move(dims));
}

bool Shape::IsCompatibleWith(const Shape& other) const {
  return !has_rank_ || !other.has_rank_ || std::ranges::equal(dims_, other.dims_, AreCompatible);
}

Shape Shape::Relax(const Shape& other) const {
  if (!has_rank_ || rank() != other.rank()) return Unknown();
  Dims dims = dims_;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != other.dims_[i]) dims[i] = kUnknownDim;
  }
  return Shape(std::move(dims));
}

Shape Shape::Broadcast(const Shape& other) const {
  if (!has_rank_ || !other.has_rank_) return Unknown();
  const bool longer = rank() >= other.rank();
  Dims dims = longer ? dims_ : other.dims_;
  const Dims& shorter = longer ? other.dims_ : dims_;
  int64_t* size = dims.end() - shorter.size();
  for (const int64_t operand : shorter) {
    if (*size == 1) {
      *size = operand;
    } else if (operand != 1) {
      if (!AreCompatible(*size, operand)) {
        throw InvalidArgument("Incompatible shapes: ", *this, " vs. ", other);
      }
      *size = std::max(*size, operand);
    }
    ++size;
  }
  return Shape(std::move(dims));
}

void AppendTo(std::string& text, const Shape& shape) {
  if (!shape.has_rank()) {
    text += "<unknown>";
    return;
  }
  text += '[';
  for (int i = 0; i < shape.rank(); ++i) {
    if (i > 0) text += ',';
    text += shape.dim(i) == kUnknownDim ? "?" : std::to_string(shape.dim(i));
  }
  text += ']';
}

int64_t MergeDims(int64_t a, int64_t b) {
  if (!AreCompatible(a, b))
    throw InvalidArgument("Dimensions must be equal, but are ", a, " and ", b);
  return std::max(a, b);
}

int64_t AddDims(int64_t a, int64_t b) {
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw InvalidArgument("Size ", a, " + ", b, " overflows");
  return sum;
}

int64_t MultiplyDims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    throw InvalidArgument("Size ", a, " * ", b, " overflows");
  }
  return product;
}

int CanonicalAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw InvalidArgument("Axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace headrace
