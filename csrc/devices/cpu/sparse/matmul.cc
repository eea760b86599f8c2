// The product of a sparse matrix and a dense one. Each sum takes its terms in the order of the
// elements, however the work is shared out.
#include <algorithm>
#include <complex>
#include <cstring>
#include <type_traits>

#include "devices/cpu/short_floats.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// The columns that a thread takes when it cannot take rows.
constexpr int64_t kBand = 32;

// Checks the indices, and says whether their targets never decrease.
bool CheckIndices(const int64_t* targets, const int64_t* sources, int64_t count, int64_t rows,
                  int64_t depth) {
  bool is_sorted = true;
  for (int64_t i = 0, previous = 0; i < count; previous = targets[2 * i++]) {
    if (static_cast<uint64_t>(targets[2 * i]) >= static_cast<uint64_t>(rows) ||
        static_cast<uint64_t>(sources[2 * i]) >= static_cast<uint64_t>(depth)) {
      throw InvalidArgument("indices[", i, "] joins row ", targets[2 * i], " of ", rows,
                            " in the product to row ", sources[2 * i], " of ", depth, " in b");
    }
    is_sorted &= previous <= targets[2 * i];
  }
  return is_sorted;
}

template <typename T>
void Multiply(const simd::SparseProduct<T>& p, int64_t first_column, int64_t end_column) {
  if constexpr (std::is_floating_point_v<T>) {
    simd::ActiveModule().dense->of<T>().multiply_sparse(p, first_column, end_column);
  } else {
    for (int64_t i = 0; i < p.count; ++i) {
      const T* from = p.b + p.sources[2 * i] * p.stride;
      T* to = p.c + p.targets[2 * i] * p.stride;
      for (int64_t j = first_column; j < end_column; ++j) to[j] += p.values[i] * from[j];
    }
  }
}

template <typename T>
void MultiplyInParallel(const simd::SparseProduct<T>& p, bool is_sorted, ThreadPool& pool) {
  const auto nanos = [](int64_t columns) { return 1 + 0.08 * static_cast<double>(columns); };
  if (!is_sorted) {
    return pool.ParallelRanges((p.stride + kBand - 1) / kBand,
                               static_cast<double>(p.count) * nanos(kBand),
                               [&](int64_t begin, int64_t end) {
                                 Multiply(p, begin * kBand, std::min(end * kBand, p.stride));
                               });
  }
  // A cut moves on to the start of a row.
  const auto cut = [&](int64_t i) {
    while (i > 0 && i < p.count && p.targets[2 * i] == p.targets[2 * i - 2]) ++i;
    return i;
  };
  pool.ParallelRanges(p.count, nanos(p.stride), [&](int64_t begin, int64_t end) {
    const int64_t first = cut(begin);
    simd::SparseProduct<T> part = p;
    part.count = cut(end) - first;
    part.targets += 2 * first;
    part.sources += 2 * first;
    part.values += first;
    Multiply(part, 0, p.stride);
  });
}

template <typename T>
Tensor Conjugated(Tensor x) {
  if constexpr (!std::is_arithmetic_v<T>) {
    x = x.Clone();
    for (T& element : std::span(x.data<T>(), x.num_elements())) element = std::conj(element);
  }
  return x;
}

template <typename T>
Kernel BindProduct(BindContext& b) {
  const bool adjoint_a = b.attr("adjoint_a").AsBool();
  const bool adjoint_b = b.attr("adjoint_b").AsBool();
  const int64_t depth = b.input_shape(3).dim(adjoint_b ? 1 : 0);
  const int64_t columns = b.output_shape(0).dim(1);
  const StridedCopy transpose(b.input(3).dtype, {{depth, columns}, {1, depth}},
                              Window::Of(Dims{depth, columns}));
  return [=, index_type = b.input(0), value_type = b.input(1), dense_type = b.input(3),
          result = b.output(0)](KernelContext& k) {
    std::memset(k.output(0), 0, result.bytes());
    if (value_type.shape.num_elements() == 0) return;
    Tensor indices = Tensor::Borrow(index_type, k.input(0));
    if (index_type.dtype != DType::kInt64) {
      indices = Tensor(DType::kInt64, index_type.shape);
      std::copy_n(k.input<int32_t>(0), indices.num_elements(), indices.data<int64_t>());
    }
    Tensor values = Tensor::Borrow(value_type, k.input(1));
    if (adjoint_a) values = Conjugated<T>(values);
    Tensor dense = Tensor::Borrow(dense_type, k.input(3));
    if (adjoint_b) {
      dense = Tensor(dense_type);
      transpose(k.input(3), dense.data(), k.pool());
      dense = Conjugated<T>(dense);
    }
    const simd::SparseProduct<T> product = {
        .count = values.num_elements(),
        .targets = indices.data<int64_t>() + (adjoint_a ? 1 : 0),
        .sources = indices.data<int64_t>() + (adjoint_a ? 0 : 1),
        .values = values.data<T>(),
        .b = dense.data<T>(),
        .c = k.output<T>(0),
        .stride = columns,
    };
    const bool is_sorted =
        CheckIndices(product.targets, product.sources, product.count, result.shape.dim(0), depth);
    MultiplyInParallel(product, is_sorted, k.pool());
  };
}

// Integers are unsigned here, so that they may wrap around.
void AddKernels(KernelRegistry& kernels) {
  constexpr std::string_view kOp = "SparseTensorDenseMatMul";
  kernels.Add(kOp, kShortFloatTypes, InFloat32<BindProduct<float>>);
  kernels.Add(kOp, {DType::kFloat32}, BindProduct<float>);
  kernels.Add(kOp, {DType::kFloat64}, BindProduct<double>);
  kernels.Add(kOp, {DType::kInt32}, BindProduct<uint32_t>);
  kernels.Add(kOp, {DType::kComplex64}, BindProduct<std::complex<float>>);
  kernels.Add(kOp, {DType::kComplex128}, BindProduct<std::complex<double>>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
