// The shapes that reductions leave, for the op families that reduce other kinds of tensor.
#pragma once

#include "graph/builder.h"

namespace headrace {

Shape ReducedShape(const Shape& input, const Dims& axes, bool keep_dims);
// The shape that ReducedShape gives with keep_dims, computed by the graph.
Output KeptShape(const Builder& b, Output input_shape, Output axes);

}  // namespace headrace
