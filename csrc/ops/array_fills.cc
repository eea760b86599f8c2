// Ops that make a tensor out of a few scalars.
#include <algorithm>
#include <cmath>

#include "graph/expansion.h"
#include "ops/array_support.h"

namespace headrace::array {
namespace {

void FillShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.input(1).WithRank(0);
  c.set_output(0, c.input_as_shape(0));
}

template <typename T>
void CheckRange(T start, T limit, T delta) {
  if (delta == 0) throw InvalidArgument("A range's delta must not be zero");
  if (delta > 0 ? start > limit : start < limit) {
    throw InvalidArgument("A range with delta ", delta, " cannot go from ", start, " to ", limit);
  }
}

int64_t IntegerRangeSize(int64_t start, int64_t limit, int64_t delta) {
  CheckRange(start, limit, delta);
  // Unsigned, since the distance between two int64 values need not fit in one.
  const auto distance = [](int64_t a, int64_t b) {
    return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
  };
  const uint64_t size = start == limit ? 0 : (distance(start, limit) - 1) / distance(delta, 0) + 1;
  if (size > INT64_MAX) throw InvalidArgument("A range of ", size, " elements is too long");
  return static_cast<int64_t>(size);
}

// The division is rounded to T, as in TensorFlow, and that can decide the last element.
template <typename T>
int64_t RealRangeSize(T start, T limit, T delta) {
  CheckRange<double>(start, limit, delta);
  const double size = std::ceil((limit - start) / delta);
  if (std::isnan(size) || size >= 0x1p63) {
    throw InvalidArgument("A range cannot have ", size, " elements");
  }
  return static_cast<int64_t>(size);
}

int64_t RangeSize(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  switch (start.dtype()) {
    case DType::kFloat32:
      return RealRangeSize(*start.data<float>(), *limit.data<float>(), *delta.data<float>());
    case DType::kFloat64:
      return RealRangeSize(*start.data<double>(), *limit.data<double>(), *delta.data<double>());
    default: return IntegerRangeSize(start.ToInts()[0], limit.ToInts()[0], delta.ToInts()[0]);
  }
}

void RangeShape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) c.input(i).WithRank(0);
  const Tensor* start = c.input_value(0);
  const Tensor* limit = c.input_value(1);
  const Tensor* delta = c.input_value(2);
  const bool is_constant = start != nullptr && limit != nullptr && delta != nullptr;
  c.set_output(0, {is_constant ? RangeSize(*start, *limit, *delta) : kUnknownDim});
}

void LinSpaceShape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) c.input(i).WithRank(0);
  const std::optional<int64_t> count = ScalarInput(c, 2);
  if (count && *count <= 0) throw InvalidArgument("num must be positive, but is ", *count);
  c.set_output(0, {count.value_or(kUnknownDim)});
}

void OneHotShape(ShapeContext& c) {
  for (int i = 2; i < 4; ++i) c.input(i).WithRank(0);
  const int64_t axis = c.attr("axis").AsInt();
  if (axis < -1) throw InvalidArgument("The axis must be at least -1, but is ", axis);
  c.set_output(0, InsertAxis(c.input(0), axis, SizeInput(c, 1, "The depth")));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Fill")
      .Input("dims: index_type", InputUse::kHost)
      .Input("value: T")
      .Output("output: T")
      .Attr("T: type")
      .Attr("index_type: {int32, int64} = int32")
      .Is(Trait::kStaticValue)
      .Infer(FillShape)
      .Gradient([](GradientContext& c) { c.set(1, SumOfAll(c, c.grad())); });
  // It is always initialized, which `init = false` allows.
  ops.Add("Empty")
      .Input("shape: int32", InputUse::kHost)
      .Output("output: dtype")
      .Attr("dtype: type")
      .Attr("init: bool = false")
      .Infer([](ShapeContext& c) { c.set_output(0, c.input_as_shape(0)); })
      .Expand([](ExpansionContext& c) {
        c.set(0, Filled(c, c.input(0), c.attr("dtype").AsType(), 0));
      });
  ops.Add("ZerosLike")
      .Input("x: T")
      .Output("y: T")
      .Attr("T: type")
      .Infer([](ShapeContext& c) { c.set_output(0, c.input(0)); })
      .NotDifferentiable();
  ops.Add("OnesLike")
      .Input("x: T")
      .Output("y: T")
      .TypeAttr("T", kPlainTypes)
      .Infer([](ShapeContext& c) { c.set_output(0, c.input(0)); })
      .NotDifferentiable();
  ops.Add("Range")
      .Input("start: Tidx", InputUse::kHost)
      .Input("limit: Tidx", InputUse::kHost)
      .Input("delta: Tidx", InputUse::kHost)
      .Output("output: Tidx")
      .Attr("Tidx: {float, double, int32, int64} = int32")
      .Is(Trait::kStaticValue)
      .Infer(RangeShape)
      .NotDifferentiable();
  ops.Add("LinSpace")
      .Input("start: T")
      .Input("stop: T")
      .Input("num: Tidx", InputUse::kHost)
      .Output("output: T")
      .Attr("T: {float, double}")
      .Attr("Tidx: {int32, int64} = int32")
      .Infer(LinSpaceShape)
      .NotDifferentiable();
  ops.Add("OneHot")
      .Input("indices: TI")
      .Input("depth: int32", InputUse::kHost)
      .Input("on_value: T")
      .Input("off_value: T")
      .Output("output: T")
      .Attr("axis: int = -1")
      .Attr("T: type")
      .Attr("TI: {uint8, int32, int64} = int64")
      .Infer(OneHotShape)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
