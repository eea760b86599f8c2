// Kernels that write rows at indices which are themselves data. Rows are taken in their order, on
// one thread, so that repeated indices give the same bits on every run.
#include <Eigen/Core>
#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "devices/cpu/row_update.h"
#include "devices/cpu/short_floats.h"
#include "devices/cpu/strided_copy.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr DTypeSet kSummableTypes = kRealTypes | kComplexTypes;

// Sets a result to zero, and adds each row of the data to the row that `target_of` names, if any.
class RowSum {
 public:
  RowSum(const TensorType& result, int64_t count, int64_t width)
      : dtype_(result.dtype),
        result_size_(result.shape.num_elements()),
        count_(count),
        rows_(IsShort() ? DType::kFloat32 : dtype_, width),
        zero_(ZeroOf(rows_.dtype())),
        clear_(Repeater(rows_.dtype(), result_size_)),
        add_(BindRowUpdate(kSummableTypes.contains(dtype_) ? "Add" : "", rows_)) {}

  void operator()(const void* data, void* result, FunctionRef<int64_t(int64_t)> target_of,
                  ThreadPool& pool) const {
    if (!IsShort()) return Sum(data, result, target_of, pool);
    if (dtype_ == DType::kFloat16) return SumAsFloat<Eigen::half>(data, result, target_of, pool);
    SumAsFloat<Eigen::bfloat16>(data, result, target_of, pool);
  }

 private:
  bool IsShort() const { return dtype_ == DType::kFloat16 || dtype_ == DType::kBFloat16; }

  void Sum(const void* data, void* result, FunctionRef<int64_t(int64_t)> target_of,
           ThreadPool& pool) const {
    clear_(zero_.data(), result, pool);
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t target = target_of(i);
      if (target >= 0) add_(rows_.At(result, target), rows_.At(data, i), pool);
    }
  }

  template <typename T>
  void SumAsFloat(const void* data, void* result, FunctionRef<int64_t(int64_t)> target_of,
                  ThreadPool& pool) const {
    const Tensor wide(DType::kFloat32, {count_, rows_.width()});
    const Tensor sums(DType::kFloat32, {result_size_});
    std::copy_n(static_cast<const T*>(data), wide.num_elements(), wide.data<float>());
    Sum(wide.data(), sums.data(), target_of, pool);
    std::transform(sums.data<float>(), sums.data<float>() + result_size_, static_cast<T*>(result),
                   [](float sum) { return T(sum); });
  }

  DType dtype_;
  int64_t result_size_;
  int64_t count_;
  Rows rows_;
  Tensor zero_;
  StridedCopy clear_;
  RowUpdate add_;
};

Kernel BindScatterNd(BindContext& b) {
  const Shape& result = b.output_shape(0);
  const Shape& indices = b.input_shape(0);
  const int64_t depth = indices.dim(-1);
  return [sum = RowSum(b.output(0), indices.Slice(0, -1).num_elements(),
                       result.Slice(depth).num_elements()),
          sizes = result.Slice(0, depth).dims(), index_type = b.input(0).dtype](KernelContext& k) {
    const Indices index(index_type, k.input(0));
    const auto target_of = [&](int64_t i) { return index.CheckedTuple(i, sizes); };
    sum(k.input(1), k.output(0), target_of, k.pool());
  };
}

// Copies input 0, and then combines its rows with the updates by the binary op `op`.
Kernel BindTensorScatter(BindContext& b, std::string_view op) {
  const Shape& result = b.output_shape(0);
  const int64_t depth = b.input_shape(1).dim(-1);
  const Rows rows(b.output(0).dtype, result.Slice(depth).num_elements());
  return [rows, update = BindRowUpdate(op, rows), size = result.num_elements(),
          count = b.input_shape(1).Slice(0, -1).num_elements(),
          sizes = result.Slice(0, depth).dims(), index_type = b.input(1).dtype](KernelContext& k) {
    CopyElements(rows.dtype(), k.input(0), k.output(0), size);
    const Indices index(index_type, k.input(1));
    for (int64_t i = 0; i < count; ++i) {
      update(rows.At(k.output(0), index.CheckedTuple(i, sizes)), rows.At(k.input(2), i), k.pool());
    }
  };
}

Kernel BindTensorScatterUpdate(BindContext& b) { return BindTensorScatter(b, ""); }
Kernel BindTensorScatterAdd(BindContext& b) { return BindTensorScatter(b, "Add"); }
Kernel BindTensorScatterSub(BindContext& b) { return BindTensorScatter(b, "Sub"); }

Kernel BindDynamicStitch(BindContext& b) {
  const int parts = b.num_inputs() / 2;
  const Shape row_shape = b.output_shape(0).Slice(1);
  Dims counts;
  for (int i = 0; i < parts; ++i) counts.push_back(b.input_shape(i).num_elements());
  return [=, rows = Rows(b.output(0).dtype, row_shape.num_elements()),
          zero = ZeroOf(b.output(0).dtype)](KernelContext& k) {
    int64_t size = 0;
    for (int part = 0; part < parts; ++part) {
      const Indices index(DType::kInt32, k.input(part));
      for (int64_t i = 0; i < counts[part]; ++i) {
        size = std::max(size, index.Checked(i, INT32_MAX) + 1);
      }
    }
    Tensor merged(rows.dtype(), Shape{size}.Concat(row_shape));
    Repeater(rows.dtype(), merged.num_elements())(zero.data(), merged.data(), k.pool());
    for (int part = 0; part < parts; ++part) {
      for (int64_t i = 0; i < counts[part]; ++i) {
        rows.Copy(k.input(parts + part), i, merged.data(), k.input<int32_t>(part)[i]);
      }
    }
    k.SetOutput(0, std::move(merged));
  };
}

Kernel BindSparseToDense(BindContext& b) {
  const TensorType& dense = b.output(0);
  return [fill = Repeater(dense.dtype, dense.shape.num_elements()), sizes = dense.shape.dims(),
          elements = Rows(dense.dtype, 1), index_type = b.input(0).dtype,
          count = b.input_shape(0).is_scalar() ? 1 : b.input_shape(0).dim(0),
          is_one_value = b.input_shape(2).is_scalar(),
          validates = b.attr("validate_indices").AsBool()](KernelContext& k) {
    fill(k.input(3), k.output(0), k.pool());
    const Indices index(index_type, k.input(0));
    int64_t previous = -1;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = index.CheckedTuple(i, sizes);
      if (validates && position <= previous) {
        throw InvalidArgument("indices[", i, "] is ",
                              position < previous ? "out of order" : "repeated");
      }
      elements.Copy(k.input(2), is_one_value ? 0 : i, k.output(0), position);
      previous = position;
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ScatterNd", kAllTypes, BindScatterNd);
  kernels.Add("TensorScatterUpdate", kAllTypes, BindTensorScatterUpdate);
  for (const char* op : {"TensorScatterAdd", "ScatterNdNonAliasingAdd"}) {
    kernels.Add(op, kShortFloatTypes, InFloat32<BindTensorScatterAdd>);
    kernels.Add(op, kSummableTypes, BindTensorScatterAdd);
  }
  kernels.Add("TensorScatterSub", kShortFloatTypes, InFloat32<BindTensorScatterSub>);
  kernels.Add("TensorScatterSub", kSummableTypes, BindTensorScatterSub);
  kernels.Add("DynamicStitch", kAllTypes, BindDynamicStitch);
  kernels.Add("ParallelDynamicStitch", kAllTypes, BindDynamicStitch);
  kernels.Add("SparseToDense", kAllTypes, BindSparseToDense);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
