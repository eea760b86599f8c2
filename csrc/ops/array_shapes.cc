// Ops that report a tensor's shape, compute with shapes, or change nothing but the shape.
#include <algorithm>

#include "ops/array_support.h"

namespace headrace::array {
namespace {

void SetVector(ShapeContext& c, int output, PartialInts elements) {
  c.set_output(output, {std::ssize(elements)});
  c.set_output_elements(output, std::move(elements));
}

void SetScalar(ShapeContext& c, int64_t size) {
  c.set_output(0, {});
  if (size != kUnknownDim) c.set_output_elements(0, {size});
}

void DescribeShape(ShapeContext& c, int output, const Shape& shape) {
  if (!shape.has_rank()) return c.set_output(output, {kUnknownDim});
  PartialInts sizes(shape.rank());
  for (int i = 0; i < shape.rank(); ++i) {
    if (shape.dim(i) != kUnknownDim) sizes[i] = shape.dim(i);
  }
  SetVector(c, output, std::move(sizes));
}

void ShapesOfInputs(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) DescribeShape(c, i, c.input(i));
}

void BroadcastArgsShape(ShapeContext& c) {
  DescribeShape(c, 0, c.input_as_shape(0).Broadcast(c.input_as_shape(1)));
}

// The axes to sum over, in the gradient for each operand of a broadcast.
void BroadcastGradientArgsShape(ShapeContext& c) {
  const Shape operands[] = {c.input_as_shape(0), c.input_as_shape(1)};
  if (!operands[0].is_known() || !operands[1].is_known()) {
    for (int i = 0; i < 2; ++i) c.set_output(i, {kUnknownDim});
    return;
  }
  const int rank = operands[0] == operands[1] ? 0 : operands[0].Broadcast(operands[1]).rank();
  for (int i = 0; i < 2; ++i) {
    const int missing = rank - operands[i].rank();
    PartialInts axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (axis < missing || operands[i].dim(axis - missing) == 1) axes.emplace_back(axis);
    }
    SetVector(c, i, std::move(axes));
  }
}

int64_t ProductOfPositive(const Dims& sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product = MultiplyDims(product, std::max<int64_t>(size, 1));
  return product;
}

// Completes `target`, in which at most one size is open.
Shape SolveReshape(const Shape& input, const Shape& target) {
  Dims dims = target.dims();
  if (int64_t* open = std::ranges::find(dims, kUnknownDim); open != dims.end()) {
    // Any size fits beside a zero. TensorFlow takes the one that would fit without the zeros.
    const bool is_empty = std::ranges::count(dims, 0) > 0;
    const int64_t total = is_empty ? ProductOfPositive(input.dims()) : input.num_elements();
    *open = total / ProductOfPositive(dims);
  }
  Shape result(std::move(dims));
  if (result.num_elements() != input.num_elements()) {
    throw InvalidArgument("Cannot reshape a tensor with ", input.num_elements(),
                          " elements to shape ", target.dims());
  }
  return result;
}

void ReshapeShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const std::optional<PartialInts> sizes = c.input_elements(1);
  if (!sizes) return;
  Dims dims;
  for (const auto& size : *sizes) dims.push_back(size.value_or(kUnknownDim));
  const Shape target(dims);
  if (!c.input(0).is_known()) return c.set_output(0, target);
  if (std::ranges::count(*sizes, kUnknownDim) > 1) {
    throw InvalidArgument("Only one size may be -1, but the shape is ", dims);
  }
  // A size that is fed follows from the others as a -1 does, unless one of them is zero.
  const bool is_ambiguous = std::ranges::count(dims, kUnknownDim) > 1 ||
                            (std::ranges::count(dims, 0) > 0 && !c.input_ints(1));
  c.set_output(0, is_ambiguous ? target : SolveReshape(c.input(0), target));
}

void ExpandDimsShape(ShapeContext& c) {
  if (c.input(1).is_known() && c.input(1).num_elements() != 1) {
    throw InvalidArgument("The axis must be a single value, but has shape ", c.input(1));
  }
  if (const auto axis = c.input_ints(1)) c.set_output(0, InsertAxis(c.input(0), (*axis)[0], 1));
}

void SqueezeShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  const std::vector<int64_t>& axes = c.attr("squeeze_dims").AsInts();
  if (!input.has_rank() || (axes.empty() && !input.is_known())) return;
  Dims is_named(input.dims().size());
  for (const int64_t axis : axes) {
    if (input.dim(axis) != 1 && input.dim(axis) != kUnknownDim) {
      throw InvalidArgument("Cannot squeeze axis ", axis, ", whose size is ", input.dim(axis));
    }
    is_named[CanonicalAxis(axis, input.rank())] = 1;
  }
  Dims kept;
  for (int i = 0; i < input.rank(); ++i) {
    if (axes.empty() ? input.dim(i) != 1 : is_named[i] == 0) kept.push_back(input.dim(i));
  }
  c.set_output(0, Shape(std::move(kept)));
}

void EnsureShapeShape(ShapeContext& c) {
  const Shape& expected = c.attr("shape").AsShape();
  if (!c.input(0).IsCompatibleWith(expected)) {
    throw InvalidArgument("Shape ", c.input(0), " is not compatible with the expected ", expected);
  }
  c.set_output(0, c.input(0).Merge(expected));
}

void IdentityNShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set_output(i, c.input(i));
}

void RestoreShape(GradientContext& c) {
  c.set(0, c.Op("Reshape", {c.grad(), ShapeOf(c, c.input(0))}));
}

void PassGradients(GradientContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set(i, c.raw_grad(i));
}

void RefuseGradient(GradientContext& c) {
  throw NotFound("The gradient of ", c.node()->name(),
                 " is disabled: ", c.attr("message").AsString());
}

OpDef& AddQuery(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Attr("T: type").Is(Trait::kStaticValue).NotDifferentiable();
}

OpDef& AddView(OpRegistry& ops, std::string_view name, std::string_view input = "input: T") {
  return ops.Add(name).Input(input).Output("output: T").Attr("T: type").Is(Trait::kView);
}

void DefineOps(OpRegistry& ops) {
  constexpr std::string_view kOutType = "out_type: {int32, int64} = int32";
  AddQuery(ops, "Shape")
      .Input("input: T")
      .Output("output: out_type")
      .Attr(kOutType)
      .Infer(ShapesOfInputs);
  AddQuery(ops, "Size")
      .Input("input: T")
      .Output("output: out_type")
      .Attr(kOutType)
      .Infer([](ShapeContext& c) { SetScalar(c, c.input(0).num_elements()); });
  AddQuery(ops, "Rank").Input("input: T").Output("output: int32").Infer([](ShapeContext& c) {
    SetScalar(c, c.input(0).rank());
  });
  ops.Add("ShapeN")
      .Input("input: N * T")
      .Output("output: N * out_type")
      .Attr("N: int >= 1")
      .Attr("T: type")
      .Attr(kOutType)
      .Infer(ShapesOfInputs)
      .NotDifferentiable();
  ops.Add("VariableShape")
      .Input("input: resource", InputUse::kReadVariable)
      .Output("output: out_type")
      .Attr(kOutType)
      .Infer([](ShapeContext& c) { DescribeShape(c, 0, c.variable_shape(0)); })
      .NotDifferentiable();

  ops.Add("BroadcastArgs")
      .Input("s0: T", InputUse::kHost)
      .Input("s1: T", InputUse::kHost)
      .Output("r0: T")
      .Attr("T: {int32, int64} = int32")
      .Infer(BroadcastArgsShape)
      .NotDifferentiable();
  ops.Add("BroadcastGradientArgs")
      .Input("s0: T", InputUse::kHost)
      .Input("s1: T", InputUse::kHost)
      .Output("r0: T")
      .Output("r1: T")
      .Attr("T: {int32, int64} = int32")
      .Infer(BroadcastGradientArgsShape)
      .NotDifferentiable();

  AddView(ops, "Reshape", "tensor: T")
      .Input("shape: Tshape", InputUse::kHost)
      .Attr("Tshape: {int32, int64} = int32")
      .Infer(ReshapeShape)
      .Gradient(RestoreShape);
  AddView(ops, "ExpandDims")
      .Input("dim: Tdim", InputUse::kHost)
      .Attr("Tdim: {int32, int64} = int32")
      .Infer(ExpandDimsShape)
      .Gradient(RestoreShape);
  AddView(ops, "Squeeze")
      .Attr("squeeze_dims: list(int) >= 0 = []")
      .Infer(SqueezeShape)
      .Gradient(RestoreShape);
  AddView(ops, "EnsureShape").Attr("shape: shape").Infer(EnsureShapeShape).Gradient(PassGradients);
  AddView(ops, "StopGradient").Infer(UnchangedShape).NotDifferentiable();
  for (const char* name : {"Snapshot", "GuaranteeConst"}) AddView(ops, name).Infer(UnchangedShape);
  ops.Add("DeepCopy")
      .Input("x: T")
      .Output("y: T")
      .Attr("T: type")
      .Is(Trait::kView)
      .Infer(UnchangedShape);
  AddView(ops, "PreventGradient")
      .Attr("message: string = ''")
      .Infer(UnchangedShape)
      .Gradient(RefuseGradient);
  ops.Add("IdentityN")
      .Input("input: T")
      .Output("output: T")
      .Attr("T: list(type) >= 1")
      .Infer(IdentityNShape)
      .Gradient(PassGradients);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
