#include "devices/cpu/state/lookup_table.h"

#include <mutex>

#include "base/fork.h"
#include "base/status.h"

namespace headrace {
namespace {

std::string_view KeyAt(const Tensor& keys, int64_t i) {
  if (keys.dtype() == DType::kString) return keys.data<std::string>()[i];
  const size_t size = SizeOf(keys.dtype());
  return {keys.data<char>() + i * size, size};
}

// A tensor of `size` rows that starts with the first `count` of `rows`.
Tensor Resized(const Tensor& rows, int64_t count, int64_t size) {
  Tensor resized(rows.dtype(), rows.shape().WithDim(0, size));
  CopyElements(rows.dtype(), rows.data(), resized.data(),
               count * rows.shape().Slice(1).num_elements());
  return resized;
}

}  // namespace

LookupTable::LookupTable(DType key_dtype, const TensorType& value_type, bool is_mutable)
    : value_type_(value_type),
      key_rows_(key_dtype, 1),
      value_rows_(value_type.dtype, value_type.shape.num_elements()),
      is_mutable_(is_mutable),
      is_filled_(is_mutable),
      keys_(key_dtype, {1}),
      values_(value_type.dtype, Shape{1}.Concat(value_type.shape)) {}

int64_t LookupTable::size() const {
  const ForkGuard guard;
  const std::shared_lock lock(mutex_);
  return std::ssize(rows_);
}

void LookupTable::Find(const Tensor& keys, const Tensor& fallback, void* values) const {
  CheckKeys(keys);
  CheckValues(fallback, {});
  const ForkGuard guard;
  const std::shared_lock lock(mutex_);
  RequireFilled();
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    const int64_t row = RowOf(keys, i);
    value_rows_.Copy(row < 0 ? fallback.data() : values_.data(), row < 0 ? 0 : row, values, i);
  }
}

std::pair<Tensor, Tensor> LookupTable::Export() const {
  const ForkGuard guard;
  const std::shared_lock lock(mutex_);
  RequireFilled();
  const int64_t count = std::ssize(rows_);
  return {Resized(keys_, count, count), Resized(values_, count, count)};
}

void LookupTable::Import(const Tensor& keys, const Tensor& values) {
  CheckKeys(keys);
  CheckValues(values, keys.shape());
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  const bool is_fixed = is_filled_ && !is_mutable_;
  if (!is_fixed) rows_.clear();
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    const int64_t row = is_mutable_ ? -1 : RowOf(keys, i);
    if (row >= 0 && HasValue(row, values, i)) continue;
    if (is_fixed) throw FailedPrecondition("The table was already initialized, with other entries");
    if (row >= 0) {
      rows_.clear();
      throw FailedPrecondition("Entry ", i, " repeats a key, with another value");
    }
    Put(keys, values, i);
  }
  is_filled_ = true;
}

void LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  RequireMutable();
  CheckKeys(keys);
  CheckValues(values, keys.shape());
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  for (int64_t i = 0; i < keys.num_elements(); ++i) Put(keys, values, i);
}

void LookupTable::Remove(const Tensor& keys) {
  RequireMutable();
  CheckKeys(keys);
  const ForkGuard guard;
  const std::scoped_lock lock(mutex_);
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    const auto found = rows_.find(KeyAt(keys, i));
    if (found == rows_.end()) continue;
    const int64_t row = found->second;
    rows_.erase(found);
    const int64_t last = std::ssize(rows_);
    if (row == last) continue;
    key_rows_.Copy(keys_.data(), last, keys_.data(), row);
    value_rows_.Copy(values_.data(), last, values_.data(), row);
    rows_.find(KeyAt(keys_, row))->second = row;
  }
}

void LookupTable::CheckKeys(const Tensor& keys) const {
  if (keys.dtype() != key_dtype()) {
    throw InvalidArgument("The table's keys are ", key_dtype(), ", not ", keys.dtype());
  }
}

void LookupTable::CheckValues(const Tensor& values, const Shape& leading) const {
  const TensorType expected = {value_type_.dtype, leading.Concat(value_type_.shape)};
  if (values.type() != expected) {
    throw InvalidArgument("The table needs values of ", expected, ", not ", values.type());
  }
}

void LookupTable::RequireMutable() const {
  if (!is_mutable_) throw Unimplemented("Only a mutable table can be changed");
}

void LookupTable::RequireFilled() const {
  if (!is_filled_) throw FailedPrecondition("Table not initialized: run tf.tables_initializer()");
}

int64_t LookupTable::RowOf(const Tensor& keys, int64_t i) const {
  const auto found = rows_.find(KeyAt(keys, i));
  return found != rows_.end() ? found->second : -1;
}

bool LookupTable::HasValue(int64_t row, const Tensor& values, int64_t i) const {
  return Tensor::Borrow(value_type_, value_rows_.At(values_.data(), row))
      .IsIdenticalTo(Tensor::Borrow(value_type_, value_rows_.At(values.data(), i)));
}

void LookupTable::Put(const Tensor& keys, const Tensor& values, int64_t i) {
  const int64_t count = std::ssize(rows_);
  if (count == keys_.num_elements()) {
    values_ = Resized(values_, count, 2 * count);
    keys_ = Resized(keys_, count, 2 * count);
  }
  const int64_t row = rows_.try_emplace(std::string(KeyAt(keys, i)), count).first->second;
  key_rows_.Copy(keys.data(), i, keys_.data(), row);
  value_rows_.Copy(values.data(), i, values_.data(), row);
}

}  // namespace headrace
