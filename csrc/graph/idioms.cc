#include "graph/idioms.h"

#include <algorithm>

namespace headrace {
namespace {

// From this size on, tf.zeros and tf.ones fill a tensor rather than spell it out in a Const.
constexpr int64_t kSmallestFill = 1000;

Tensor Uniform(DType dtype, const Shape& shape, int value) {
  if (dtype == DType::kString && value == 0) return {dtype, shape};
  return Tensor::Filled(dtype, shape, value);
}

std::string_view FillName(int value) { return value == 0 ? "zeros" : "ones"; }

// These two give their result the name of `scoped`.
Output FillIn(const Builder& scoped, Output shape, DType dtype, int value) {
  const Output element = scoped.Const(Uniform(BaseType(dtype), {}, value));
  return scoped.Op("Fill", {shape, element}, {}, Builder::kScopeName);
}

Output FillIn(const Builder& scoped, const Shape& shape, DType dtype, int value) {
  if (!shape.is_known()) throw InvalidArgument("Shape ", shape, " is not fully defined");
  if (shape.num_elements() < kSmallestFill) {
    return scoped.Const(Uniform(BaseType(dtype), shape, value), Builder::kScopeName);
  }
  const bool fits = std::ranges::all_of(shape.dims(), [](int64_t n) { return n <= INT32_MAX; });
  const DType index_type = fits ? DType::kInt32 : DType::kInt64;
  return FillIn(scoped, scoped.Ints(shape.dims(), index_type, "shape_as_tensor"), dtype, value);
}

}  // namespace

Output ShapeOf(const Builder& b, Output x, DType dtype) {
  if (x.shape().is_known()) return b.Ints(x.shape().dims(), BaseType(dtype), "Shape");
  return b.Op("Shape", {x}, {{"out_type", BaseType(dtype)}});
}

Output SizeOf(const Builder& b, Output x, DType dtype) {
  if (x.shape().is_known()) return b.Int(x.shape().num_elements(), BaseType(dtype), "Size");
  return b.Op("Size", {x}, {{"out_type", BaseType(dtype)}});
}

Output RankOf(const Builder& b, Output x) {
  if (x.shape().has_rank()) return b.Int(x.shape().rank(), DType::kInt32, "Rank");
  return b.Op("Rank", {x});
}

Output CastTo(const Builder& b, Output x, DType dtype) {
  if (BaseType(x.dtype()) == BaseType(dtype)) return x;
  return b.Op("Cast", {x}, {{"DstT", BaseType(dtype)}});
}

Output Filled(const Builder& b, const Shape& shape, DType dtype, int value) {
  return FillIn(b.Scoped(FillName(value)), shape, dtype, value);
}

Output Filled(const Builder& b, Output shape, DType dtype, int value) {
  const Builder scoped = b.Scoped(FillName(value));
  if (shape.shape().rank() < 1) shape = scoped.Op("Reshape", {shape, scoped.Ints({-1})});
  return FillIn(scoped, shape, dtype, value);
}

Output ZerosLike(const Builder& b, Output x) {
  if (x.shape().is_known() && kPlainTypes.contains(x.dtype())) {
    return FillIn(b.Scoped("zeros_like"), x.shape(), x.dtype(), 0);
  }
  return b.Op("ZerosLike", {x}, {}, "zeros_like");
}

Output OnesLike(const Builder& b, Output x) {
  const Builder scoped = b.Scoped("ones_like");
  const Output ones = FillIn(scoped, ShapeOf(scoped, x), x.dtype(), 1);
  b.graph().RefineShape(ones, x.shape());
  return ones;
}

Output ToDense(const Builder& b, const GradientValue& gradient) {
  if (!gradient.is_sparse()) return gradient.values;
  if (!gradient.dense_shape) {
    throw InvalidArgument("The sparse gradient ", gradient.values.name(),
                          " has no dense shape, so it cannot be made dense");
  }
  const Output rows =
      b.Op("StridedSlice", {gradient.dense_shape, b.Ints({0}), b.Ints({1}), b.Ints({1})},
           {{"shrink_axis_mask", 1}}, "strided_slice");
  return b.Op("UnsortedSegmentSum", {gradient.values, gradient.indices, rows});
}

}  // namespace headrace
