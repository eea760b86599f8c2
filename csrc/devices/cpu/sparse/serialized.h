// A sparse tensor as three parts: its indices, values and dense shape. Each is a string with a
// TensorProto or, for an op whose output is a variant, a Box.
#pragma once

#include <functional>

#include "devices/kernel.h"

namespace headrace {

// Reads the sparse tensor at a kernel's first inputs.
using SparseSerializer = std::function<Tensor(const KernelContext&)>;

// Gives three parts.
SparseSerializer WholeSerializer(const BindContext& b);
// Gives three for each slice along axis 0.
SparseSerializer RowSerializer(const BindContext& b);

// Sets a kernel's outputs to the sparse tensors in `parts`, stacked under the axes of `batch`.
void OutputDeserialized(DType format, const void* parts, const Shape& batch, DType dtype,
                        KernelContext& k);

}  // namespace headrace
