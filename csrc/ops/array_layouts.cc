// Ops that repeat, reorder or pad the elements of one tensor.
#include <algorithm>

#include "graph/expansion.h"
#include "ops/array_support.h"

namespace headrace::array {
namespace {

// Input 0, with the rank that the length of input 1 gives it.
Shape WithAxisPerEntry(ShapeContext& c) {
  const int64_t entries = c.input(1).dim(0);
  return entries == kUnknownDim ? c.input(0) : c.input(0).WithRank(entries);
}

void TileShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const Shape input = WithAxisPerEntry(c);
  if (!input.has_rank()) return;
  const PartialInts multiples = c.input_elements(1).value_or(PartialInts(input.rank()));
  Dims dims = input.dims();
  for (size_t i = 0; i < dims.size(); ++i) {
    // TensorFlow reports a negative multiple only when the op runs, so that is left to the kernel.
    const bool is_negative = multiples[i].value_or(0) < 0;
    dims[i] = is_negative ? kUnknownDim : MultiplyDims(dims[i], multiples[i].value_or(kUnknownDim));
  }
  c.set_output(0, Shape(std::move(dims)));
}

// Splits each axis of the gradient into (multiple, size), and sums over the multiples.
void TileGradient(GradientContext& c) {
  const Output shape = ShapeOf(c, c.input(0), c.input(1).dtype());
  const Output pairs = c.Op("Transpose", {c.Op("Pack", {c.input(1), shape}), c.Ints({1, 0})});
  Output split_shape = Reshape(c, pairs, {-1});
  const Output axes = c.Op("Range", {c.Int(0), SizeOf(c, split_shape), c.Int(2)});
  const GradientValue& gradient = c.raw_grad();
  Output values = gradient.values;
  if (gradient.is_sparse()) {
    const Output rows = CastTo(c, Element(c, shape, 0), gradient.indices.dtype());
    values = c.Op("UnsortedSegmentSum", {values, c.Op("FloorMod", {gradient.indices, rows}), rows});
    split_shape = Concat(c, {c.Ints({1}, shape.dtype()), Elements(c, split_shape, 1)});
  }
  c.set(0, c.Op("Sum", {c.Op("Reshape", {values, split_shape}), axes}));
}

void TileGradShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const Shape input = WithAxisPerEntry(c);
  const std::optional<Dims> multiples = c.input_ints(1);
  if (!multiples) return;
  Dims dims = input.dims();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == kUnknownDim) continue;
    if ((*multiples)[i] <= 0 || dims[i] % (*multiples)[i] != 0) {
      throw InvalidArgument("Shape ", input, " is not made of ", *multiples, " tiles");
    }
    dims[i] /= (*multiples)[i];
  }
  c.set_output(0, Shape(std::move(dims)));
}

void ExpandTileGrad(ExpansionContext& c) {
  const Dims multiples = c.graph().StaticValue(c.input(1)).ToInts();
  Dims split_shape;
  Dims axes;
  for (int i = 0; i < std::ssize(multiples); ++i) {
    split_shape.append(Dims{multiples[i], c.input(0).shape().dim(i) / multiples[i]});
    axes.push_back(2 * i);
  }
  c.set(0, c.Op("Sum", {Reshape(c, c.input(0), split_shape), c.Ints(axes)}));
}

void BroadcastToShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const Shape& input = c.input(0);
  const Shape target = c.input_as_shape(1);
  Shape result = target;
  for (int axis = -1; target.has_rank() && axis >= -input.rank(); --axis) {
    const int64_t size = input.dim(axis);
    const bool is_fixed = size != 1 && size != kUnknownDim;
    if (axis < -target.rank() || (is_fixed && !Shape{size}.IsCompatibleWith({target.dim(axis)}))) {
      throw InvalidArgument("Cannot broadcast shape ", input, " to ", target);
    }
    if (is_fixed) result = result.WithDim(axis, size);
  }
  c.set_output(0, result);
}

void BroadcastToGradient(GradientContext& c) {
  const Output shape = ShapeOf(c, c.input(0), c.input(1).dtype());
  const Output axes = c.AddNode("BroadcastGradientArgs", {c.input(1), shape})->output(1);
  c.set(0, c.Op("Reshape", {c.Op("Sum", {c.grad(), axes}, {{"keep_dims", true}}), shape}));
}

// An axis that is repeated is the kernel's to report, as in TensorFlow.
void TransposeShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const Shape input = WithAxisPerEntry(c);
  if (!input.has_rank()) return;
  const std::optional<Dims> order = c.input_ints(1);
  if (!order) return c.set_output(0, input.rank() < 2 ? input : Shape::UnknownOfRank(input.rank()));
  Dims dims;
  for (const int64_t axis : *order) dims.push_back(input.dim(axis));
  c.set_output(0, Shape(std::move(dims)));
}

void TransposeGradient(GradientContext& c) {
  Output order = c.input(1);
  // InvertPermutation takes no negative axes.
  const Tensor known = c.graph().StaticValue(order);
  if (known.present() && std::ranges::any_of(known.ToInts(), [](int64_t i) { return i < 0; })) {
    order = c.Op("FloorMod", {order, SizeOf(c, order, order.dtype())});
  }
  c.set(0, c.Op(c.node()->type(), {c.grad(), c.Op("InvertPermutation", {order})}));
}

void ReverseShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  const Shape& input = c.input(0);
  c.set_output(0, input);
  if (!input.has_rank()) return;
  Dims uses(input.dims().size());
  for (const int64_t axis : c.input_ints(1).value_or(Dims())) {
    if (++uses[CanonicalAxis(axis, input.rank())] > 1) {
      throw InvalidArgument("Axis ", axis, " is given more than once");
    }
  }
}

void ReverseByFlagsShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  c.set_output(0, WithAxisPerEntry(c));
}

void ExpandReverseByFlags(ExpansionContext& c) {
  c.set(0, c.Op("ReverseV2", {c.input(0), Reshape(c, c.Op("Where", {c.input(1)}), {-1})}));
}

// For an op that undoes itself.
void SameOpGradient(GradientContext& c) {
  c.set(0, c.Op(c.node()->type(), {c.grad(), c.input(1)}));
}

void ReverseSequenceShape(ShapeContext& c) {
  const int64_t batch_axis = c.attr("batch_dim").AsInt();
  const int64_t time_axis = c.attr("seq_dim").AsInt();
  if (batch_axis < 0 || time_axis < 0 || batch_axis == time_axis) {
    throw InvalidArgument("batch_dim and seq_dim must differ and not be negative, but are ",
                          batch_axis, " and ", time_axis);
  }
  const Shape& input = c.input(0);
  input.dim(time_axis);
  const int64_t batch = MergeDims(input.dim(batch_axis), c.input(1).WithRank(1).dim(0));
  c.set_output(0, input.WithDim(batch_axis, batch));
}

void ReverseSequenceGradient(GradientContext& c) {
  c.set(0, c.Op("ReverseSequence", {c.grad(), c.input(1)},
                {{"seq_dim", c.attr("seq_dim")}, {"batch_dim", c.attr("batch_dim")}}));
}

// An axis that is out of range is the kernel's to report, as in TensorFlow.
void RollShape(ShapeContext& c) {
  c.input(1).WithRankAtMost(1).Merge(c.input(2).WithRankAtMost(1));
  c.set_output(0, c.input(0).WithRankAtLeast(1));
}

void RollGradient(GradientContext& c) {
  c.set(0, c.Op("Roll", {c.grad(), c.Op("Neg", {c.input(1)}), c.input(2)}));
}

// The entries of the matrix of paddings, row by row.
PartialInts Paddings(ShapeContext& c, int rank) {
  if (const std::optional<Dims> all = c.input_ints(1)) return {all->begin(), all->end()};
  return c.input_facts(1).elements.value_or(PartialInts(2 * static_cast<size_t>(rank)));
}

// Replaces each size by resize(size, padding), once for the padding of either end.
void ApplyPaddings(ShapeContext& c, int64_t (*resize)(int64_t, int64_t)) {
  c.input(1).Merge({kUnknownDim, 2});
  const Shape input = WithAxisPerEntry(c);
  if (!input.has_rank()) return;
  const PartialInts paddings = Paddings(c, input.rank());
  Dims dims = input.dims();
  for (size_t i = 0; i < paddings.size(); ++i) {
    if (paddings[i].value_or(0) < 0) throw InvalidArgument("Paddings must not be negative");
    dims[i / 2] = resize(dims[i / 2], paddings[i].value_or(kUnknownDim));
  }
  c.set_output(0, Shape(std::move(dims)));
}

void PadShape(ShapeContext& c) {
  if (c.num_inputs() == 3) c.input(2).WithRank(0);
  ApplyPaddings(c, AddDims);
}

int64_t RemovePadding(int64_t size, int64_t padding) {
  if (size == kUnknownDim || padding == kUnknownDim) return kUnknownDim;
  if (padding > size) throw InvalidArgument("The paddings are larger than the padded tensor");
  return size - padding;
}

void PadGradient(GradientContext& c) {
  const Output paddings = c.input(1);
  const Output column_shape = c.Op("Pack", {RankOf(c, c.input(0)), c.Int(1)});
  const Output before = Reshape(c, c.Op("Slice", {paddings, c.Ints({0, 0}), column_shape}), {-1});
  c.set(0, c.Op("Slice", {c.grad(), before, ShapeOf(c, c.input(0), paddings.dtype())}));
}

void MirrorGradient(GradientContext& c, std::string_view adjoint) {
  c.set(0, c.Op(adjoint, {c.grad(), c.input(1)}, {{"mode", c.attr("mode")}}));
}

OpDef& AddPadding(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: T")
      .Input("paddings: Tpaddings", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tpaddings: {int32, int64} = int32")
      .Is(Trait::kViewWhenSameSize);
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Tile")
      .Input("input: T")
      .Input("multiples: Tmultiples", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tmultiples: {int32, int64} = int32")
      .Is(Trait::kViewWhenSameSize)
      .Infer(TileShape)
      .Gradient(TileGradient);
  ops.Add("TileGrad")
      .Input("input: T")
      .Input("multiples: int32", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Infer(TileGradShape)
      .Expand(ExpandTileGrad);
  ops.Add("BroadcastTo")
      .Input("input: T")
      .Input("shape: Tidx", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tidx: {int32, int64} = int32")
      .Is(Trait::kViewWhenSameSize)
      .Infer(BroadcastToShape)
      .Gradient(BroadcastToGradient);
  for (const char* name : {"Transpose", "ConjugateTranspose"}) {
    ops.Add(name)
        .Input("x: T")
        .Input("perm: Tperm", InputUse::kHost)
        .Output("y: T")
        .Attr("T: type")
        .Attr("Tperm: {int32, int64} = int32")
        .Infer(TransposeShape)
        .Gradient(TransposeGradient);
  }
  ops.Add("InvertPermutation")
      .Input("x: T")
      .Output("y: T")
      .Attr("T: {int32, int64} = int32")
      .Infer([](ShapeContext& c) { c.set_output(0, c.input(0).WithRank(1)); })
      .NotDifferentiable();
  ops.Add("ReverseV2")
      .Input("tensor: T")
      .Input("axis: Tidx", InputUse::kHost)
      .Output("output: T")
      .Attr("Tidx: {int32, int64} = int32")
      .Attr("T: type")
      .Infer(ReverseShape)
      .Gradient(SameOpGradient);
  ops.Add("Reverse")
      .Input("tensor: T")
      .Input("dims: bool", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Infer(ReverseByFlagsShape)
      .Expand(ExpandReverseByFlags)
      .Gradient(SameOpGradient);
  ops.Add("ReverseSequence")
      .Input("input: T")
      .Input("seq_lengths: Tlen")
      .Output("output: T")
      .Attr("seq_dim: int")
      .Attr("batch_dim: int = 0")
      .Attr("T: type")
      .Attr("Tlen: {int32, int64} = int64")
      .Infer(ReverseSequenceShape)
      .Gradient(ReverseSequenceGradient);
  ops.Add("Roll")
      .Input("input: T")
      .Input("shift: Tshift", InputUse::kHost)
      .Input("axis: Taxis", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr("Tshift: {int32, int64}")
      .Attr("Taxis: {int32, int64}")
      .Infer(RollShape)
      .Gradient(RollGradient);

  constexpr std::string_view kMode = "mode: {'REFLECT', 'SYMMETRIC'}";
  AddPadding(ops, "Pad").Infer(PadShape).Gradient(PadGradient);
  AddPadding(ops, "PadV2").Input("constant_values: T").Infer(PadShape).Gradient(PadGradient);
  AddPadding(ops, "MirrorPad").Attr(kMode).Infer(PadShape).Gradient([](GradientContext& c) {
    MirrorGradient(c, "MirrorPadGrad");
  });
  AddPadding(ops, "MirrorPadGrad")
      .Attr(kMode)
      .Infer([](ShapeContext& c) { ApplyPaddings(c, RemovePadding); })
      .Gradient([](GradientContext& c) { MirrorGradient(c, "MirrorPad"); });
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
