#pragma once

#include <cstdint>
#include <string>

#include "base/tensor.h"

namespace headrace {

// Element i of a tensor whose dtype is its own WideType, as TensorFlow prints it.
std::string ElementText(const Tensor& tensor, int64_t i);

}  // namespace headrace
