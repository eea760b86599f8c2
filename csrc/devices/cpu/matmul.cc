// MatMul and its batched forms.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "devices/cpu/multiplier.h"
#include "devices/cpu/short_floats.h"
#include "devices/kernel_registry.h"
#include "devices/narrow_product.h"

namespace headrace {
namespace {

// The matrix products that a node computes, and where the operands of each lie.
class Products {
 public:
  explicit Products(const BindContext& b) {
    const Shape& left = b.input_shape(0);
    const Shape& right = b.input_shape(1);
    const Shape& result = b.output_shape(0);
    adjoint_ = b.node().attrs.Find("adj_x") != nullptr;
    shape_.transpose_a = b.attr(adjoint_ ? "adj_x" : "transpose_a").AsBool();
    shape_.transpose_b = b.attr(adjoint_ ? "adj_y" : "transpose_b").AsBool();
    shape_.adds_to_c = b.node().is(Trait::kAccumulates);
    shape_.rows = result.dim(-2);
    shape_.columns = result.dim(-1);
    shape_.depth = left.dim(shape_.transpose_a ? -2 : -1);
    if (const AttrValue* first = b.node().attrs.Find(kFirstColumn)) {
      first_column_ = first->AsInt();
      part_ = first_column_ * kMostNarrowedColumns + shape_.columns;
    }

    Offsets extent = {shape_.rows * shape_.depth, shape_.depth * shape_.columns};
    for (int axis = -3; axis >= -result.rank(); --axis) {
      const int64_t a_size = -axis <= left.rank() ? left.dim(axis) : 1;
      const int64_t b_size = -axis <= right.rank() ? right.dim(axis) : 1;
      axes_.push_back({result.dim(axis), {a_size > 1 ? extent.a : 0, b_size > 1 ? extent.b : 0}});
      count_ *= result.dim(axis);
      extent = {extent.a * a_size, extent.b * b_size};
      shares_a_ &= a_size == 1;
      shares_b_ &= b_size == 1;
    }
    // A batch times one matrix is one tall product.
    if (shares_b_ && !shape_.transpose_a) {
      shape_.rows *= count_;
      count_ = 1;
      axes_.clear();
    }
  }

  const GemmShape& shape() const { return shape_; }
  int64_t count() const { return count_; }
  // Whether transposing also conjugates.
  bool adjoint() const { return adjoint_; }
  bool shares_a() const { return shares_a_; }
  bool shares_b() const { return shares_b_; }
  int64_t first_column() const { return first_column_; }
  int64_t part() const { return part_; }

  template <typename T>
  GemmOperands<T> Locate(const KernelContext& k, int64_t index) const {
    GemmOperands<T> operands = {k.input<T>(0), k.input<T>(1) + first_column_ * shape_.depth,
                                k.output<T>(0) + index * shape_.rows * shape_.columns};
    for (const Axis& axis : axes_) {
      operands.a += index % axis.size * axis.step.a;
      operands.b += index % axis.size * axis.step.b;
      index /= axis.size;
    }
    return operands;
  }

 private:
  struct Offsets {
    int64_t a;
    int64_t b;
  };
  struct Axis {
    int64_t size;
    Offsets step;
  };

  GemmShape shape_;
  std::vector<Axis> axes_;  // of the batch, the innermost first
  int64_t count_ = 1;
  int64_t first_column_ = 0;
  int64_t part_ = 0;
  bool adjoint_ = false;
  bool shares_a_ = true;
  bool shares_b_ = true;
};

template <typename T>
Kernel BindGemm(BindContext& b) {
  const Products products(b);
  const GemmShape& shape = products.shape();
  if (shape.depth == 0) {
    return [bytes = b.output(0).bytes()](KernelContext& k) { std::memset(k.output(0), 0, bytes); };
  }
  const int threads = b.pool().intra_op_threads();
  const GemmCaches caches = {products.shares_a() ? b.derived(0) : nullptr,
                             products.shares_b() ? b.derived(1) : nullptr, products.part()};
  const Multiplier<T> multiplier(shape, products.count(), threads, caches);
  if (const Gemm<T>* direct = multiplier.direct()) {
    return [gemm = *direct, skipped = products.first_column() * shape.depth](KernelContext& k) {
      gemm.RunDirectly(k.input<T>(0), k.input<T>(1) + skipped, k.output<T>(0));
    };
  }
  b.ReserveScratch(multiplier.scratch_bytes());
  return [multiplier, products](KernelContext& k) {
    multiplier.Run([&](int64_t i) { return products.Locate<T>(k, i); }, k.scratch<T>(), k.pool());
  };
}

template <typename T>
Kernel BindAddGemm(BindContext& b) {
  return [add = BindGemm<T>(b), bytes = b.output(0).bytes()](KernelContext& k) {
    if (k.output(0) != k.input(2)) std::memcpy(k.output(0), k.input(2), bytes);
    add(k);
  };
}

template <typename T>
T ConjugateIf(bool conjugate, T value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    return conjugate ? std::conj(value) : value;
  }
}

// For complex numbers, and for integers as unsigned ones, whose overflow wraps.
template <typename T>
Kernel BindPlainLoops(BindContext& b) {
  return [products = Products(b)](KernelContext& k) {
    const simd::Product p = products.shape().ToProduct();
    const bool conjugate_a = products.adjoint() && products.shape().transpose_a;
    const bool conjugate_b = products.adjoint() && products.shape().transpose_b;
    const auto row_nanos = static_cast<double>((p.depth + 1) * p.columns);
    k.pool().ParallelFor(products.count() * p.rows, row_nanos, [&](int64_t item, int) {
      const GemmOperands<T> operands = products.Locate<T>(k, item / p.rows);
      const T* left = operands.a + item % p.rows * p.a.row;
      T* sums = operands.c + item % p.rows * p.columns;
      std::fill_n(sums, p.columns, T{});
      // The rows of a transposed b are scattered, so few of its columns are in play at once.
      const int64_t width = p.b.column == 1 ? p.columns : 8;
      for (int64_t first = 0; first < p.columns; first += width) {
        const int64_t last = std::min(first + width, p.columns);
        for (int64_t d = 0; d < p.depth; ++d) {
          const T factor = ConjugateIf(conjugate_a, left[d * p.a.column]);
          const T* right = operands.b + d * p.b.row;
          for (int64_t j = first; j < last; ++j) {
            sums[j] += factor * ConjugateIf(conjugate_b, right[j * p.b.column]);
          }
        }
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatMul", "BatchMatMul", "BatchMatMulV2"}) {
    kernels.Add(op, {DType::kFloat32}, BindGemm<float>);
    kernels.Add(op, {DType::kFloat64}, BindGemm<double>);
    kernels.Add(op, kShortFloatTypes, InFloat32<BindGemm<float>>);
    kernels.Add(op, {DType::kInt32}, BindPlainLoops<uint32_t>);
    kernels.Add(op, {DType::kInt64}, BindPlainLoops<uint64_t>);
    kernels.Add(op, {DType::kComplex64}, BindPlainLoops<std::complex<float>>);
    kernels.Add(op, {DType::kComplex128}, BindPlainLoops<std::complex<double>>);
  }
  kernels.Add("_AddMatMul", {DType::kFloat32}, BindAddGemm<float>);
  kernels.Add("_AddMatMul", {DType::kFloat64}, BindAddGemm<double>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
