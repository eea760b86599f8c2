#pragma once

#include <functional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/tensor.h"
#include "devices/cpu/rows.h"

namespace headrace {

// A map from strings or integers to values of one type. Safe to share between threads. Each method
// checks its arguments against the table's types, and takes keys of any shape.
class LookupTable : public Resource {
 public:
  // A table that is not mutable is filled once, and cannot be read until then.
  LookupTable(DType key_dtype, const TensorType& value_type, bool is_mutable);

  DType key_dtype() const { return key_rows_.dtype(); }
  const TensorType& value_type() const { return value_type_; }
  bool is_mutable() const { return is_mutable_; }

  int64_t size() const;
  void Find(const Tensor& keys, const Tensor& fallback, void* values) const;
  // All keys and all values.
  std::pair<Tensor, Tensor> Export() const;

  // Replaces the entries. Unless the table is mutable, they may not differ from any it has.
  void Import(const Tensor& keys, const Tensor& values);
  void Insert(const Tensor& keys, const Tensor& values);
  void Remove(const Tensor& keys);

 private:
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  void CheckKeys(const Tensor& keys) const;
  void CheckValues(const Tensor& values, const Shape& leading) const;
  void RequireMutable() const;
  void RequireFilled() const;
  // The row of a key, or -1.
  int64_t RowOf(const Tensor& keys, int64_t i) const;
  bool HasValue(int64_t row, const Tensor& values, int64_t i) const;
  void Put(const Tensor& keys, const Tensor& values, int64_t i);

  TensorType value_type_;
  Rows key_rows_;
  Rows value_rows_;
  bool is_mutable_;

  mutable std::shared_mutex mutex_;
  bool is_filled_;
  // The entries are the first rows of `keys_` and `values_`. An integer key goes by its bytes.
  std::unordered_map<std::string, int64_t, KeyHash, std::equal_to<>> rows_;
  Tensor keys_;
  Tensor values_;
};

}  // namespace headrace
