// Shapes and tensors as serialized TensorShapeProtos and TensorProtos. Decoding throws
// InvalidArgument for damaged input.
#pragma once

#include <string>
#include <string_view>

#include "base/tensor.h"

namespace headrace {

std::string EncodeShape(const Shape& shape);
Shape DecodeShape(std::string_view bytes);

std::string EncodeTensor(const Tensor& tensor);
// Never lists numbers in the field of their dtype. This is the form that ops output.
std::string EncodeTensorContent(const Tensor& tensor);
Tensor DecodeTensor(std::string_view bytes);

}  // namespace headrace
