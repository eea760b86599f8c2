// Kernels that compare the sets, or the sequences, that lie along the last axis of two tensors.
#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "devices/cpu/keys.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// The elements of one or two operands, numbered in one list. A group is the elements that have one
// place along all axes but the last.
class Members {
 public:
  void Add(const SparseView& operand, DType dtype) {
    first_count_ = values_.present() ? values_.num_elements() : operand.indices.count();
    const int64_t before = values_.present() ? first_count_ : 0;
    const Tensor joined(dtype, {before + operand.indices.count()});
    if (before > 0) CopyElements(dtype, values_.data(), joined.data(), before);
    CopyElements(dtype, operand.values, Rows(dtype, 1).At(joined.data(), before),
                 operand.indices.count());
    values_ = joined;
    rank_ = operand.indices.rank();
    for (int64_t i = 0; i < operand.indices.count(); ++i) {
      points_.insert(points_.end(), operand.indices[i].begin(), operand.indices[i].end());
    }
  }

  const Tensor& values() const { return values_; }
  bool is_from_first(int64_t member) const { return member < first_count_; }

  // Replaces each last coordinate, which is what orders the members of a group.
  void OrderBy(std::span<const Key> keys) {
    for (int64_t i = 0; i < std::ssize(keys); ++i) points_[(i + 1) * rank_ - 1] = keys[i];
  }

  // Calls visit(place, members) for each group, in order.
  void ForEachGroup(FunctionRef<void(Point, std::span<const int64_t>)> visit) const {
    const Coordinates points(points_.data(), values_.num_elements(), rank_);
    const std::vector<int64_t> order = points.Order();
    const auto place = [&](size_t i) { return points[order[i]].first(rank_ - 1); };
    for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
      while (end < order.size() && Compare(place(end), place(begin)) == 0) ++end;
      visit(place(begin), std::span(order).subspan(begin, end - begin));
    }
  }

 private:
  std::vector<int64_t> points_;
  Tensor values_;
  int64_t rank_ = 0;
  int64_t first_count_ = 0;
};

int64_t PositionIn(const Shape& shape, Point place) {
  return Indices(DType::kInt64, place.data()).CheckedTuple(0, shape.dims());
}

// An operand of a set operation, which may be dense.
class SetInput {
 public:
  SetInput(const BindContext& b, int first, bool is_dense)
      : first_(first), type_(b.input(first)), validates_(b.attr("validate_indices").AsBool()) {
    if (!is_dense) sparse_.emplace(b, first);
  }

  // Returns the shape of the groups.
  Dims AddTo(Members& members, const KernelContext& k) const {
    if (!sparse_) return AddDense(members, k.input(first_));
    const SparseView x = sparse_->Read(k);
    for (int64_t i = 1; validates_ && i < x.indices.count(); ++i) {
      if (Compare(x.indices[i - 1], x.indices[i]) >= 0) {
        throw InvalidArgument("indices[", i, "] is repeated or out of order");
      }
    }
    members.Add(x, sparse_->dtype());
    return Dims(x.shape.first(x.shape.size() - 1));
  }

 private:
  Dims AddDense(Members& members, const void* values) const {
    const Dims& sizes = type_.shape.dims();
    const Tensor indices(DType::kInt64, {type_.shape.num_elements(), std::ssize(sizes)});
    int64_t* coordinate = indices.data<int64_t>() + indices.num_elements();
    for (int64_t i = type_.shape.num_elements() - 1; i >= 0; --i) {
      for (int64_t rest = i, axis = std::ssize(sizes) - 1; axis >= 0; rest /= sizes[axis--]) {
        *--coordinate = rest % sizes[axis];
      }
    }
    members.Add({{indices.data<int64_t>(), indices.shape()}, values, sizes}, type_.dtype);
    return type_.shape.Slice(0, -1).dims();
  }

  int first_;
  TensorType type_;
  bool validates_;
  std::optional<SparseInput> sparse_;
};

// Which operands have a value, as bits.
constexpr int kInFirst = 1;
constexpr int kInSecond = 2;

// Calls visit(place, member, owners) for each distinct value of each group, in order.
void ForEachValue(Members& members, FunctionRef<void(Point, int64_t, int)> visit) {
  std::vector<Key> keys(members.values().num_elements());
  WriteOrderedKeys(members.values().dtype(), members.values().data(), keys);
  members.OrderBy(keys);
  members.ForEachGroup([&](Point place, std::span<const int64_t> group) {
    int owners = 0;
    for (size_t i = 0; i < group.size(); ++i) {
      owners |= members.is_from_first(group[i]) ? kInFirst : kInSecond;
      if (i + 1 == group.size() || keys[group[i + 1]] != keys[group[i]]) {
        visit(place, group[i], std::exchange(owners, 0));
      }
    }
  });
}

Kernel BindSetOperation(BindContext& b) {
  const int dense = (6 - b.num_inputs()) / 2;
  const std::string& operation = b.attr("set_operation").AsString();
  const int wanted = operation == "a-b"   ? kInFirst
                     : operation == "b-a" ? kInSecond
                                          : kInFirst | kInSecond;
  return [wanted, is_union = operation == "union", first = SetInput(b, 0, dense > 0),
          second = SetInput(b, dense > 0 ? 1 : 3, dense > 1)](KernelContext& k) {
    Members members;
    Dims shape = first.AddTo(members, k);
    if (const Dims other = second.AddTo(members, k); other != shape) {
      throw InvalidArgument("The sets are laid out in the shapes ", shape, " and ", other);
    }
    shape.push_back(0);
    std::vector<int64_t> indices;
    std::vector<int64_t> kept;
    Point previous;
    ForEachValue(members, [&](Point place, int64_t member, int owners) {
      if (!is_union && owners != wanted) return;
      const int64_t column =
          std::exchange(previous, place).data() == place.data() ? indices.back() + 1 : 0;
      indices.insert(indices.end(), place.begin(), place.end());
      indices.push_back(column);
      kept.push_back(member);
      shape.back() = std::max(shape.back(), column + 1);
    });
    k.SetOutput(0, Int64Vector(indices).Reshaped({std::ssize(kept), std::ssize(shape)}));
    k.SetOutput(1, Rows(members.values().dtype(), 1).Select(members.values().data(), kept));
    k.SetOutput(2, Int64Vector(shape));
  };
}

Kernel BindSetSize(BindContext& b) {
  return [input = SetInput(b, 0, false)](KernelContext& k) {
    Members members;
    Tensor sizes = Tensor::Filled(DType::kInt32, Shape(input.AddTo(members, k)), 0);
    ForEachValue(members, [&](Point place, int64_t, int) {
      ++sizes.data<int32_t>()[PositionIn(sizes.shape(), place)];
    });
    k.SetOutput(0, std::move(sizes));
  };
}

int64_t Levenshtein(std::span<const int64_t> a, std::span<const int64_t> b) {
  std::vector<int64_t> distances(b.size() + 1);  // from a prefix of a to each prefix of b
  std::iota(distances.begin(), distances.end(), 0);
  for (const int64_t symbol : a) {
    int64_t diagonal = distances[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const int64_t replaced = diagonal + static_cast<int64_t>(symbol != b[j]);
      diagonal = distances[j + 1];
      distances[j + 1] = std::min(replaced, std::min(diagonal, distances[j]) + 1);
    }
  }
  return distances.back();
}

Kernel BindEditDistance(BindContext& b) {
  return [hypothesis = SparseInput(b, 0), truth = SparseInput(b, 3), shape = b.output_shape(0),
          normalizes = b.attr("normalize").AsBool()](KernelContext& k) {
    Members members;
    // Tutorials give a sequence any length. PositionIn checks the other coordinates.
    members.Add(hypothesis.ReadUnchecked(k), truth.dtype());
    members.Add(truth.ReadUnchecked(k), truth.dtype());
    const std::vector<int64_t> symbols =
        Numbering(truth.dtype()).Number(members.values().data(), members.values().num_elements());
    std::fill_n(k.output<float>(0), shape.num_elements(), 0.0F);
    members.ForEachGroup([&](Point place, std::span<const int64_t> group) {
      std::vector<int64_t> guessed;
      std::vector<int64_t> right;
      for (const int64_t i : group)
        (members.is_from_first(i) ? guessed : right).push_back(symbols[i]);
      const auto distance = static_cast<float>(Levenshtein(guessed, right));
      k.output<float>(0)[PositionIn(shape, place)] =
          normalizes ? distance / static_cast<float>(right.size()) : distance;
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* kinds : {"DenseToDense", "DenseToSparse", "SparseToSparse"}) {
    kernels.Add(StrCat(kinds, "SetOperation"), kComparableTypes, BindSetOperation);
  }
  kernels.Add("SetSize", kComparableTypes, BindSetSize);
  kernels.Add("EditDistance", kComparableTypes, BindEditDistance);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
