// Softmax, and the cross entropy of its result.

#include <algorithm>
#include <cstdint>

#include "devices/cpu/short_floats.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

template <typename T>
const simd::SoftmaxKernels<T>& Kernels() {
  return simd::ActiveModule().dense->of<T>().softmax;
}

double RowNanos(int64_t columns) { return 10 + 0.7 * static_cast<double>(columns); }

template <typename T, bool kLog>
Kernel BindSoftmax(BindContext& b) {
  const int64_t columns = b.input_shape(0).dim(-1);
  const int64_t rows = b.input_shape(0).num_elements() / columns;
  const auto normalize = kLog ? Kernels<T>().log_softmax : Kernels<T>().softmax;
  return [=](KernelContext& k) {
    k.pool().ParallelRanges(rows, RowNanos(columns), [&](int64_t begin, int64_t end) {
      normalize(k.input<T>(0) + begin * columns, end - begin, columns,
                k.output<T>(0) + begin * columns);
    });
  };
}

// An operand of rank two or less, as a matrix of the size that it broadcasts to.
class BroadcastMatrix {
 public:
  BroadcastMatrix(const Shape& operand, const Shape& matrix)
      : rows_(matrix.dim(0)),
        columns_(matrix.dim(1)),
        own_columns_(operand.rank() > 0 ? operand.dim(-1) : 1),
        row_step_(operand.rank() == 2 && operand.dim(0) > 1 ? own_columns_ : 0),
        copy_size_(operand.num_elements() == matrix.num_elements() ? 0 : matrix.num_elements()) {}

  int64_t copy_size() const { return copy_size_; }

  template <typename T>
  const T* Expand(const T* operand, T* copy) const {
    if (copy_size_ == 0) return operand;
    for (int64_t i = 0; i < rows_; ++i) {
      const T* row = operand + i * row_step_;
      if (own_columns_ == 1) {
        std::fill_n(copy + i * columns_, columns_, *row);
      } else {
        std::copy_n(row, columns_, copy + i * columns_);
      }
    }
    return copy;
  }

 private:
  int64_t rows_;
  int64_t columns_;
  int64_t own_columns_;
  int64_t row_step_;
  int64_t copy_size_;
};

template <typename T>
Kernel BindCrossEntropy(BindContext& b) {
  const Shape& matrix = b.output_shape(1);
  const int64_t rows = matrix.dim(0);
  const int64_t columns = matrix.dim(1);
  if (columns == 0) return [rows](KernelContext& k) { std::fill_n(k.output<T>(0), rows, T{0}); };
  const BroadcastMatrix logits_matrix(b.input_shape(0), matrix);
  const BroadcastMatrix labels_matrix(b.input_shape(1), matrix);
  b.ReserveScratch((logits_matrix.copy_size() + labels_matrix.copy_size()) * sizeof(T));
  return [=, cross_entropy = Kernels<T>().cross_entropy](KernelContext& k) {
    const T* logits = logits_matrix.Expand(k.input<T>(0), k.scratch<T>());
    const T* labels =
        labels_matrix.Expand(k.input<T>(1), k.scratch<T>() + logits_matrix.copy_size());
    k.pool().ParallelRanges(rows, RowNanos(columns), [&](int64_t begin, int64_t end) {
      const int64_t at = begin * columns;
      cross_entropy(logits + at, labels + at, end - begin, columns, k.output<T>(0) + begin,
                    k.output<T>(1) + at);
    });
  };
}

// Checks the copy, as the labels may be a variable that another run is writing.
template <typename Label>
void CopyLabels(const void* labels, int64_t count, int64_t classes, int64_t* copy) {
  std::copy_n(static_cast<const Label*>(labels), count, copy);
  for (int64_t i = 0; i < count; ++i) {
    if (copy[i] < 0 || copy[i] >= classes) {
      throw InvalidArgument("Received a label value of ", copy[i], " for row ", i,
                            ", which is outside the valid range of [0, ", classes, ")");
    }
  }
}

template <typename T>
Kernel BindSparseCrossEntropy(BindContext& b) {
  const int64_t rows = b.input_shape(0).dim(0);
  const int64_t columns = b.input_shape(0).dim(1);
  const auto copy_labels =
      b.input(1).dtype == DType::kInt32 ? CopyLabels<int32_t> : CopyLabels<int64_t>;
  b.ReserveScratch(rows * sizeof(int64_t));
  return [=, cross_entropy = Kernels<T>().sparse_cross_entropy](KernelContext& k) {
    auto* labels = k.scratch<int64_t>();
    copy_labels(k.input(1), rows, columns, labels);
    k.pool().ParallelRanges(rows, RowNanos(columns), [&](int64_t begin, int64_t end) {
      const int64_t at = begin * columns;
      cross_entropy(k.input<T>(0) + at, labels + begin, end - begin, columns,
                    k.output<T>(0) + begin, k.output<T>(1) + at);
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  AddFloatKernels<BindSoftmax<float, false>, BindSoftmax<double, false>>(kernels, "Softmax");
  AddFloatKernels<BindSoftmax<float, true>, BindSoftmax<double, true>>(kernels, "LogSoftmax");
  AddFloatKernels<BindCrossEntropy<float>, BindCrossEntropy<double>>(
      kernels, "SoftmaxCrossEntropyWithLogits");
  AddFloatKernels<BindSparseCrossEntropy<float>, BindSparseCrossEntropy<double>>(
      kernels, "SparseSoftmaxCrossEntropyWithLogits");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
