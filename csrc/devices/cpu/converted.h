#pragma once

#include "base/tensor.h"

namespace headrace {

// A tensor of numbers in another dtype, as Cast would give it, or the tensor itself if it has that
// dtype. This lets a kernel whose other dtypes are rare be written for one.
Tensor Converted(Tensor tensor, DType dtype);

inline Tensor Converted(const TensorType& type, const void* data, DType dtype) {
  return Converted(Tensor::Borrow(type, data), dtype);
}

}  // namespace headrace
