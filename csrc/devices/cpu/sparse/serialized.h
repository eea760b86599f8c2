// A sparse tensor as three strings: its indices, values and dense shape, each a TensorProto.
#pragma once

#include <functional>
#include <string>

#include "devices/kernel.h"

namespace headrace {

// Reads the sparse tensor at a kernel's first inputs.
using SparseSerializer = std::function<Tensor(const KernelContext&)>;

// Gives three strings.
SparseSerializer WholeSerializer(const BindContext& b);
// Gives three for each slice along axis 0.
SparseSerializer RowSerializer(const BindContext& b);

// Sets a kernel's outputs to the sparse tensors in `strings`, stacked under the axes of `batch`.
void OutputDeserialized(const std::string* strings, const Shape& batch, DType dtype,
                        KernelContext& k);

}  // namespace headrace
