// Segment reductions. Rows are combined in their order, on one thread, by the elementwise loops of
// the wide dtype.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

#include "devices/cpu/loops.h"
#include "devices/cpu/reduction_pass.h"
#include "devices/cpu/rows.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// What the sum of a segment is divided by.
enum class Divisor : uint8_t { kNone, kSize, kRootOfSize };

std::string_view LoopName(Reduction reduction) {
  switch (reduction) {
    case Reduction::kProd: return "Mul";
    case Reduction::kMax: return "Maximum";
    case Reduction::kMin: return "Minimum";
    default: return "Add";
  }
}

// Arithmetic on the rows of input 0 and of output 0.
class RowReducer {
 public:
  RowReducer(const BindContext& b, Reduction reduction, Divisor divisor = Divisor::kNone)
      : data_(b.input(0)),
        result_(b.output(0)),
        rows_(WideType(result_.dtype), result_.shape.Slice(1).num_elements()),
        divisor_(divisor),
        combine_(Find(LoopName(reduction), rows_.dtype())),
        divide_(Find("Div", rows_.dtype())),
        from_double_(Find(rows_.dtype() == DType::kFloat64 ? "Copy" : "Cast", DType::kFloat64)) {}

  Tensor WideData(const KernelContext& k) const {
    return Converted(Tensor::Borrow(data_, k.input(0)), rows_.dtype());
  }

  // That many wide rows, filled with a scalar of the op's dtype. They are the output itself if they
  // can be.
  Tensor Start(KernelContext& k, int64_t count, const Tensor& element) const {
    Tensor result = IsInPlace() ? Tensor::Borrow(result_, k.output(0))
                                : Tensor(rows_.dtype(), result_.shape.WithDim(0, count));
    Repeater(rows_.dtype(), result.num_elements())(Converted(element, rows_.dtype()).data(),
                                                   result.data(), k.pool());
    return result;
  }

  void Combine(const Tensor& from, int64_t from_row, const Tensor& to, int64_t to_row) const {
    void* target = rows_.At(to.data(), to_row);
    combine_(target, target, rows_.At(from.data(), from_row), nullptr, rows_.width());
  }

  void SetToZero(const Tensor& result, int64_t begin, int64_t end) const {
    std::memset(rows_.At(result.data(), begin), 0,
                (end - begin) * rows_.width() * SizeOf(rows_.dtype()));
  }

  // Divides a row as befits a segment of that size.
  void Divide(const Tensor& sums, int64_t row, int64_t size) const {
    if (divisor_ == Divisor::kNone || size < 2) return;
    constexpr int64_t kBlock = 32;
    const auto count = static_cast<double>(size);
    std::array<double, kBlock> exact;
    exact.fill(divisor_ == Divisor::kSize ? count : std::sqrt(count));
    std::array<double, 2 * kBlock> divisors;  // of any dtype
    from_double_(divisors.data(), exact.data(), nullptr, nullptr, kBlock);
    const Rows elements(rows_.dtype(), 1);
    for (int64_t done = 0; done < rows_.width(); done += kBlock) {
      void* block = elements.At(rows_.At(sums.data(), row), done);
      divide_(block, block, divisors.data(), nullptr, std::min(kBlock, rows_.width() - done));
    }
  }

  void Finish(KernelContext& k, const Tensor& result) const {
    if (!IsInPlace()) k.SetOutput(0, Converted(result, result_.dtype));
  }

 private:
  simd::Loop Find(std::string_view op, DType operand) const {
    return FindLoop(op, operand, rows_.dtype()).loop;
  }
  bool IsInPlace() const { return result_.shape.is_known() && result_.dtype == rows_.dtype(); }

  TensorType data_;
  TensorType result_;
  Rows rows_;
  Divisor divisor_;
  simd::Loop combine_;
  simd::Loop divide_;
  simd::Loop from_double_;
};

template <Reduction kReduction>
Kernel BindUnsorted(BindContext& b) {
  return [reducer = RowReducer(b, kReduction), id_type = b.input(1).dtype,
          count = b.input_shape(1).num_elements(), segments = b.output_shape(0).dim(0),
          identity = FiniteIdentityOf(kReduction, b.output(0).dtype)](KernelContext& k) {
    const Indices ids(id_type, k.input(1));
    const Tensor data = reducer.WideData(k);
    const Tensor result = reducer.Start(k, segments, identity);
    for (int64_t i = 0; i < count; ++i) {
      if (ids[i] >= 0) reducer.Combine(data, i, result, ids.Checked(i, segments));
    }
    reducer.Finish(k, result);
  };
}

// How many segments the ids name. Throws unless they are sorted, and below a `limit` that is known.
int64_t CountSegments(const Indices& ids, int64_t count, int64_t limit) {
  int64_t last = -1;
  for (int64_t i = 0; i < count; ++i) {
    if (ids[i] < last) throw InvalidArgument("The segment ids are not sorted at position ", i);
    last = ids.Checked(i, limit == kUnknownDim ? INT64_MAX : limit);
  }
  return limit == kUnknownDim ? last + 1 : limit;
}

// The Segment ops, and the SparseSegment ones, which take the numbers of their rows as input 1.
Kernel BindSorted(BindContext& b, Reduction reduction, Divisor divisor) {
  const bool is_sparse = b.num_inputs() > 2;
  const int id_input = is_sparse ? 2 : 1;
  const int64_t count = b.input_shape(id_input).dim(0);
  const int64_t data_rows = b.input_shape(0).dim(0);
  if (!is_sparse && count != data_rows) {
    throw InvalidArgument("There are ", count, " segment ids for ", data_rows, " rows");
  }
  // A maximum or minimum of no rows is zero, which is not its identity.
  const bool is_order = reduction == Reduction::kMax || reduction == Reduction::kMin;
  return [=, reducer = RowReducer(b, reduction, divisor), limit = b.output_shape(0).dim(0),
          index_type = b.input(1).dtype, id_type = b.input(id_input).dtype,
          identity = IdentityOf(reduction, b.output(0).dtype)](KernelContext& k) {
    const Indices indices(index_type, k.input(1));
    const Indices ids(id_type, k.input(id_input));
    const Tensor data = reducer.WideData(k);
    const Tensor result = reducer.Start(k, CountSegments(ids, count, limit), identity);
    const auto row = [&](int64_t i) { return is_sparse ? indices.Checked(i, data_rows) : i; };
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
      const int64_t id = ids[begin];
      if (is_order) reducer.SetToZero(result, begin == 0 ? 0 : ids[begin - 1] + 1, id);
      for (end = begin; end < count && ids[end] == id; ++end) {
        reducer.Combine(data, row(end), result, id);
      }
      reducer.Divide(result, id, end - begin);
    }
    reducer.Finish(k, result);
  };
}

template <Reduction kReduction, Divisor kDivisor = Divisor::kNone>
Kernel BindSorted(BindContext& b) {
  return BindSorted(b, kReduction, kDivisor);
}

template <Divisor kDivisor>
Kernel BindSparseGrad(BindContext& b) {
  return [reducer = RowReducer(b, Reduction::kSum, kDivisor), index_type = b.input(1).dtype,
          count = b.input_shape(1).dim(0), segments = b.input_shape(0).dim(0),
          rows = b.output_shape(0).dim(0), zero = ZeroOf(b.output(0).dtype)](KernelContext& k) {
    const Indices indices(index_type, k.input(1));
    const Indices ids(DType::kInt32, k.input(2));
    std::vector<int64_t> sizes(segments);
    for (int64_t i = 0; i < count; ++i) ++sizes[ids.Checked(i, segments)];
    const Tensor shares = reducer.WideData(k).Clone();
    for (int64_t id = 0; id < segments; ++id) reducer.Divide(shares, id, sizes[id]);
    const Tensor result = reducer.Start(k, rows, zero);
    for (int64_t i = 0; i < count; ++i) {
      reducer.Combine(shares, ids[i], result, indices.Checked(i, rows));
    }
    reducer.Finish(k, result);
  };
}

template <Reduction kReduction>
void AddSortedAndUnsorted(KernelRegistry& kernels, std::string_view name, DTypeSet dtypes) {
  kernels.Add(StrCat("Segment", name), dtypes, BindSorted<kReduction>);
  kernels.Add(StrCat("UnsortedSegment", name), dtypes, BindUnsorted<kReduction>);
}

template <Divisor kDivisor>
void AddSparse(KernelRegistry& kernels, std::string_view name, DTypeSet dtypes) {
  for (const char* suffix : {"", "WithNumSegments"}) {
    kernels.Add(StrCat("SparseSegment", name, suffix), dtypes,
                BindSorted<Reduction::kSum, kDivisor>);
  }
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kNumbers = kRealTypes | kComplexTypes;
  AddSortedAndUnsorted<Reduction::kSum>(kernels, "Sum", kNumbers);
  AddSortedAndUnsorted<Reduction::kProd>(kernels, "Prod", kNumbers);
  AddSortedAndUnsorted<Reduction::kMax>(kernels, "Max", kRealTypes);
  AddSortedAndUnsorted<Reduction::kMin>(kernels, "Min", kRealTypes);
  kernels.Add("SegmentMean", kNumbers, BindSorted<Reduction::kSum, Divisor::kSize>);
  AddSparse<Divisor::kNone>(kernels, "Sum", kNumbers);
  AddSparse<Divisor::kSize>(kernels, "Mean", kFloatTypes);
  AddSparse<Divisor::kRootOfSize>(kernels, "SqrtN", kFloatTypes);
  kernels.Add("SparseSegmentMeanGrad", kFloatTypes, BindSparseGrad<Divisor::kSize>);
  kernels.Add("SparseSegmentSqrtNGrad", kFloatTypes, BindSparseGrad<Divisor::kRootOfSize>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
