// Front-end calls that gradients repeat. Each adds the nodes that its Python namesake adds, which
// depend on what is known of the shapes.
#pragma once

#include "graph/gradient_context.h"

namespace headrace {

// tf.shape, tf.size and tf.rank: one node, which is a Const when the answer is known.
Output ShapeOf(const Builder& b, Output x, DType dtype = DType::kInt32);
Output SizeOf(const Builder& b, Output x, DType dtype = DType::kInt32);
Output RankOf(const Builder& b, Output x);

// tf.cast, which adds nothing if `x` has that dtype.
Output CastTo(const Builder& b, Output x, DType dtype);
// tf.zeros and tf.ones, for a shape that is known or is a tensor.
Output Filled(const Builder& b, const Shape& shape, DType dtype, int value);
Output Filled(const Builder& b, Output shape, DType dtype, int value);
Output ZerosLike(const Builder& b, Output x);
Output OnesLike(const Builder& b, Output x);

// tf.convert_to_tensor of a gradient that may be sparse.
Output ToDense(const Builder& b, const GradientValue& gradient);

}  // namespace headrace
