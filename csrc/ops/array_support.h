// What the array op families share.
#pragma once

#include <optional>
#include <vector>

#include "graph/idioms.h"
#include "graph/op_registry.h"

namespace headrace::array {

// For shape functions.

// The value of an input that must be a scalar, if it is a constant.
std::optional<int64_t> ScalarInput(ShapeContext& c, int input);
// The same, for a size: kUnknownDim if it is not a constant, and an error if it is negative.
int64_t SizeInput(ShapeContext& c, int input, const char* what);
// `data` without its leading axes, which must fit the shape `indices`.
Shape ShapeAfter(const Shape& data, const Shape& indices);
Shape InsertAxis(const Shape& shape, int64_t axis, int64_t size);
// Throws unless `updates` has a slice of `target` for each tuple in the last axis of `indices`.
void CheckUpdates(const Shape& target, const Shape& indices, const Shape& updates);

// For gradients. Each adds the nodes that the Python call or operator adds.

Output Concat(const Builder& b, std::vector<Output> values, int axis = 0);
Output Reshape(const Builder& b, Output x, const Dims& shape);
Output ExpandDims(const Builder& b, Output x, int axis);
Output Gather(const Builder& b, Output params, Output indices);
// vector[index] and vector[begin:end]
Output Element(const Builder& b, Output vector, int index);
Output Elements(const Builder& b, Output vector, int begin, std::optional<int> end = {});
// tf.reduce_sum(x)
Output SumOfAll(const Builder& b, Output x);
// The gradients of all outputs, dense.
std::vector<Output> OutputGradients(const GradientContext& c);

}  // namespace headrace::array
