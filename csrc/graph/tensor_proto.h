// Shapes and tensors as serialized TensorShapeProtos and TensorProtos. Decoding throws
// InvalidArgument for damaged input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/tensor.h"

namespace headrace {

// A TensorProto may list one element and stand for any number, so a small message could ask for any
// amount of memory. One budget bounds that for all the tensors of a message.
struct DecodeBudget {
  static constexpr uint64_t kDefault = uint64_t{8} << 30;
  uint64_t bytes_left = kDefault;

  // Throws InvalidArgument unless there is room for `count` elements of `size` bytes.
  void Spend(uint64_t count, uint64_t size);
};

std::string EncodeShape(const Shape& shape);
Shape DecodeShape(std::string_view bytes);

std::string EncodeTensor(const Tensor& tensor);
// Never lists numbers in the field of their dtype. This is the form that ops output.
std::string EncodeTensorContent(const Tensor& tensor);
Tensor DecodeTensor(std::string_view bytes);
Tensor DecodeTensor(std::string_view bytes, DecodeBudget& budget);

// A message that lists the elements in the field of their dtype, and leaves out the type.
std::string EncodeElements(const Tensor& tensor);
Tensor DecodeElements(const TensorType& type, std::string_view bytes);

}  // namespace headrace
