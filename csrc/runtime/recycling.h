// Tensors that travel between tasks have the same large sizes step after step. Fresh memory for
// each would cost more, in page faults, than copying it does.
#pragma once

#include "base/tensor.h"

namespace headrace {

// An uninitialized tensor. If it is large, its memory is kept afterwards for the next of its size.
Tensor RecycledTensor(const TensorType& type);
Tensor RecycledCopy(const Tensor& tensor);
// Frees the memory that is being kept.
void FreeRecycledMemory();

}  // namespace headrace
