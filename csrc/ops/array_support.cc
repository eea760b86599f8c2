#include "ops/array_support.h"

#include <numeric>
#include <utility>

namespace headrace::array {

std::optional<int64_t> ScalarInput(ShapeContext& c, int input) {
  c.input(input).WithRank(0);
  return c.input_int(input);
}

int64_t SizeInput(ShapeContext& c, int input, const char* what) {
  const std::optional<int64_t> size = ScalarInput(c, input);
  if (size && *size < 0) throw InvalidArgument(what, " must not be negative, but is ", *size);
  return size.value_or(kUnknownDim);
}

Shape ShapeAfter(const Shape& data, const Shape& indices) {
  if (!data.has_rank() || !indices.has_rank()) return Shape::Unknown();
  if (data.rank() < indices.rank() || !data.Slice(0, indices.rank()).IsCompatibleWith(indices)) {
    throw InvalidArgument("The data's shape ", data, " must start with the indices' ", indices);
  }
  return data.Slice(indices.rank());
}

Shape InsertAxis(const Shape& shape, int64_t axis, int64_t size) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims.insert(CanonicalAxis(axis, shape.rank() + 1), size);
  return Shape(std::move(dims));
}

void CheckUpdates(const Shape& target, const Shape& indices, const Shape& updates) {
  const int64_t depth = indices.WithRankAtLeast(1).dim(-1);
  if (!target.has_rank() || depth == kUnknownDim) return;
  if (depth > target.rank() ||
      !updates.IsCompatibleWith(indices.Slice(0, -1).Concat(target.Slice(depth)))) {
    throw InvalidArgument("Updates of shape ", updates, " at indices of shape ", indices,
                          " do not fit shape ", target);
  }
}

Output Concat(const Builder& b, std::vector<Output> values, int axis) {
  values.push_back(b.Int(axis));
  if (values.size() == 2) return b.Op("Identity", {values[0]}, {}, "concat");
  return b.Op("ConcatV2", std::move(values), {}, "concat");
}

Output Reshape(const Builder& b, Output x, const Dims& shape) {
  return b.Op("Reshape", {x, b.Ints(shape)});
}

Output ExpandDims(const Builder& b, Output x, int axis) {
  return b.Op("ExpandDims", {x, b.Int(axis)});
}

Output Gather(const Builder& b, Output params, Output indices) {
  return b.Op("GatherV2", {params, indices, b.Int(0)});
}

Output Element(const Builder& b, Output vector, int index) {
  return b.Op("StridedSlice", {vector, b.Ints({index}), b.Ints({index + 1}), b.Ints({1})},
              {{"shrink_axis_mask", 1}}, "strided_slice");
}

Output Elements(const Builder& b, Output vector, int begin, std::optional<int> end) {
  return b.Op("StridedSlice", {vector, b.Ints({begin}), b.Ints({end.value_or(0)}), b.Ints({1})},
              {{"end_mask", end ? 0 : 1}}, "strided_slice");
}

Output SumOfAll(const Builder& b, Output x) {
  if (!x.shape().has_rank()) {
    return b.Op("Sum", {x, b.Op("Range", {b.Int(0), RankOf(b, x), b.Int(1)})});
  }
  Dims axes(x.shape().dims().size());
  std::iota(axes.begin(), axes.end(), 0);
  return b.Op("Sum", {x, b.Ints(axes)});
}

std::vector<Output> OutputGradients(const GradientContext& c) {
  std::vector<Output> gradients(c.node()->num_outputs());
  for (int i = 0; i < std::ssize(gradients); ++i) gradients[i] = c.grad(i);
  return gradients;
}

}  // namespace headrace::array
