#include "devices/cpu/state/accumulator.h"

#include <algorithm>
#include <limits>

namespace headrace {
namespace {

// Calls `body` with a zero of the type.
void WithType(DType dtype, const auto& body) { dtype == DType::kFloat32 ? body(0.0F) : body(0.0); }

}  // namespace

int32_t Accumulator::count() const {
  const ForkSafeLock lock(mutex_);
  return count_;
}

void Accumulator::SetStep(int64_t step) {
  const ForkSafeLock lock(mutex_);
  step_ = step;
}

void Accumulator::Apply(int64_t step, std::span<const int64_t> indices, const Tensor& rows) {
  const Shape row_shape = rows.shape().Slice(1);
  const ForkSafeLock lock(mutex_);
  if (step < step_) return;
  const Shape expected =
      count_ > 0 ? row_shape_ : settings_.type.shape.Slice(settings_.is_sparse ? 1 : 0);
  if (!row_shape.IsCompatibleWith(expected)) {
    throw InvalidArgument("Shape mismatch: cannot accumulate ", row_shape, " into ", expected);
  }
  row_shape_ = row_shape;
  const int64_t size = row_shape.num_elements();
  WithType(rows.dtype(), [&]<typename T>(T) {
    const T* from = rows.data<T>();
    for (const int64_t index : indices) {
      Row& row = rows_[index];
      if (row.count == 0) row.sum = Tensor::Filled(rows.dtype(), row_shape, 0);
      T* sum = row.sum.data<T>();
      for (int64_t i = 0; i < size; ++i) sum[i] += *from++;
      ++row.count;
    }
  });
  if (count_ < std::numeric_limits<int32_t>::max()) ++count_;
  waiters_.WakeAll();
}

std::optional<Accumulator::Result> Accumulator::Take(int32_t required, KernelContext& k) {
  const ForkSafeLock lock(mutex_);
  if (count_ < required) {
    waiters_.Add(k);
    return std::nullopt;
  }
  Result result = {{}, Tensor(settings_.type.dtype, Shape{std::ssize(rows_)}.Concat(row_shape_))};
  WithType(settings_.type.dtype, [&]<typename T>(T) {
    T* to = result.rows.data<T>();
    for (const auto& [index, row] : rows_) {
      result.indices.push_back(index);
      const T divisor = settings_.averages ? static_cast<T>(row.count) : T{1};
      const std::span<const T> sum(row.sum.template data<T>(), row_shape_.num_elements());
      to = std::ranges::transform(sum, to, [&](T total) { return total / divisor; }).out;
    }
  });
  rows_.clear();
  count_ = 0;
  if (step_ < std::numeric_limits<int64_t>::max()) ++step_;
  return result;
}

}  // namespace headrace
