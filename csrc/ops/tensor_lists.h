#pragma once

#include "base/tensor.h"

namespace headrace {

// What an `element_shape` input says: its sizes may be -1, and a lone -1 leaves the rank unknown.
Shape ElementShape(const Tensor& sizes);

}  // namespace headrace
