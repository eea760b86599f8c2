#include "devices/cpu/rows.h"

#include "base/status.h"

namespace headrace {

void Indices::ThrowOutOfRange(int64_t i, int64_t index, int64_t limit) {
  throw InvalidArgument("indices[", i, "] = ", index, " is not in [0, ", limit, ")");
}

Tensor Rows::Select(const void* from, std::span<const int64_t> rows, const Shape& row_shape) const {
  Tensor selected(dtype_, Shape{std::ssize(rows)}.Concat(row_shape));
  for (int64_t i = 0; i < std::ssize(rows); ++i) Copy(from, rows[i], selected.data(), i);
  return selected;
}

}  // namespace headrace
