#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "base/dims.h"

namespace headrace {

inline constexpr int64_t kUnknownDim = -1;
inline constexpr int kMaxRank = 254;

// The sizes of a tensor's axes, as far as they are known: any of them, or the rank itself, may not
// be. The shape of a Tensor is always fully known. Every method that can fail throws
// InvalidArgument, and none reads out of bounds.
class Shape {
 public:
  Shape() = default;  // a scalar
  Shape(std::initializer_list<int64_t> dims) : Shape(Dims(dims)) {}
  // Rejects a size below kUnknownDim, and sizes whose product overflows.
  explicit Shape(Dims dims);
  static Shape Unknown();
  static Shape UnknownOfRank(int64_t rank);

  bool has_rank() const { return has_rank_; }
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  bool is_known() const { return num_elements_ >= 0; }
  bool is_scalar() const { return has_rank_ && dims_.empty(); }
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end. With an unknown rank, every size is kUnknownDim.
  int64_t dim(int64_t axis) const;
  // kUnknownDim unless is_known().
  int64_t num_elements() const { return num_elements_; }

  // The axes [begin, end), or from `begin` on. Negative positions count from the end.
  Shape Slice(int64_t begin, int64_t end) const;
  Shape Slice(int64_t begin) const;
  Shape Concat(const Shape& other) const;
  Shape WithDim(int64_t axis, int64_t size) const;

  // Constraints: each returns what is known once it holds.
  Shape WithRank(int64_t rank) const;
  Shape WithRankAtLeast(int64_t rank) const;
  Shape WithRankAtMost(int64_t rank) const;
  Shape Merge(const Shape& other) const;

  bool IsCompatibleWith(const Shape& other) const;
  // The most that is known of a tensor which has either shape.
  Shape Relax(const Shape& other) const;
  // The shape of an elementwise result, by NumPy's rules.
  Shape Broadcast(const Shape& other) const;

  bool operator==(const Shape& other) const {
    return has_rank_ == other.has_rank_ && dims_ == other.dims_;
  }

 private:
  Dims dims_;
  int64_t num_elements_ = 1;
  bool has_rank_ = true;
};

// "[2,?]", or "<unknown>".
void AppendTo(std::string& text, const Shape& shape);

// Arithmetic on sizes that may be unknown. Overflow throws.
int64_t MergeDims(int64_t a, int64_t b);
int64_t AddDims(int64_t a, int64_t b);
int64_t MultiplyDims(int64_t a, int64_t b);

// An axis in [-rank, rank) as one in [0, rank).
int CanonicalAxis(int64_t axis, int rank);

}  // namespace headrace
