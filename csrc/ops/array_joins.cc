// Ops that join tensors along an axis, or take one apart.
#include <algorithm>

#include "ops/array_support.h"

namespace headrace::array {
namespace {

// With more inputs than this, a concatenation's gradient is one SplitV rather than many Slices.
constexpr size_t kMostSlices = 16;

// Gives the output the elements of inputs [first, first + count), one after another.
void JoinElements(ShapeContext& c, int first, int count) {
  if (count > kMaxRank) return;
  PartialInts joined;
  for (int i = first; i < first + count; ++i) {
    const std::optional<PartialInts> part = c.input_elements(i);
    if (!part) return;
    joined.insert(joined.end(), part->begin(), part->end());
  }
  c.set_output_elements(0, std::move(joined));
}

void SetEveryOutput(ShapeContext& c, const Shape& shape) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shape);
}

Shape OnlyRankOf(const Shape& shape) {
  return shape.has_rank() ? Shape::UnknownOfRank(shape.rank()) : shape;
}

void PackShape(ShapeContext& c) {
  Shape part = Shape::Unknown();
  for (int i = 0; i < c.num_inputs(); ++i) part = part.Merge(c.input(i));
  const int64_t axis = c.attr("axis").AsInt();
  c.set_output(0, InsertAxis(part, axis, c.num_inputs()));
  // Pairs are followed as well as scalars, for the rows of a matrix of paddings.
  if (part.is_scalar() || (axis == 0 && part == Shape{2})) JoinElements(c, 0, c.num_inputs());
}

void PackGradient(GradientContext& c) {
  Node* parts = c.AddNode("Unpack", {c.grad()}, {{"num", c.attr("N")}, {"axis", c.attr("axis")}});
  for (int i = 0; i < c.num_inputs(); ++i) c.set(i, parts->output(i));
}

void UnpackShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  const int axis = CanonicalAxis(c.attr("axis").AsInt(), input.rank());
  MergeDims(input.dim(axis), c.num_outputs());
  SetEveryOutput(c, input.Slice(0, axis).Concat(input.Slice(axis + 1)));
}

void UnpackGradient(GradientContext& c) {
  c.set(0, c.Op("Pack", OutputGradients(c), {{"axis", c.attr("axis")}}));
}

// The values are all inputs but `axis_input`, which is the first or the last.
void ConcatShape(ShapeContext& c, int axis_input) {
  const int first = axis_input == 0 ? 1 : 0;
  const int count = c.num_inputs() - 1;
  const std::optional<int64_t> axis = ScalarInput(c, axis_input);
  Shape common = Shape::Unknown();
  int64_t total = 0;
  for (int i = first; i < first + count; ++i) {
    const Shape part = c.input(i).WithRankAtLeast(1);
    common = common.Merge(axis ? part.WithDim(*axis, kUnknownDim) : OnlyRankOf(part));
    if (axis) total = AddDims(total, part.dim(*axis));
  }
  c.set_output(0, axis ? common.WithDim(*axis, total) : common);
  if (axis && common.rank() == 1 && total <= kMaxRank) JoinElements(c, first, count);
}

// Where each part of a concatenation starts, from the shapes of the parts.
void ConcatOffsetShape(ShapeContext& c) {
  const std::optional<int64_t> axis = ScalarInput(c, 0);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.input(i + 1).WithRank(1));
  if (!axis) return;
  Shape common = Shape::Unknown();
  int64_t offset = 0;
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Shape part = c.input_as_shape(i + 1);
    if (!part.is_known()) return;
    common = common.Merge(part.WithDim(*axis, kUnknownDim));
    PartialInts start(part.rank(), 0);
    start[CanonicalAxis(*axis, part.rank())] = offset;
    c.set_output_elements(i, std::move(start));
    offset = AddDims(offset, part.dim(*axis));
  }
}

// Constants if every shape is known. Otherwise the outputs of one ShapeN.
std::vector<Output> ShapesOf(const Builder& b, const std::vector<Output>& values) {
  std::vector<Output> shapes;
  for (const Output value : values) {
    shapes.push_back(ShapeOf(b, value));
    if (value.shape().is_known()) continue;
    Node* all = b.AddNode("ShapeN", values);
    shapes.resize(values.size());
    for (int i = 0; i < all->num_outputs(); ++i) shapes[i] = all->output(i);
    break;
  }
  return shapes;
}

// Gives the parts of a concatenation their shares of its gradient.
class ConcatGradient {
 public:
  ConcatGradient(GradientContext& c, int axis_input)
      : c_(c), first_(axis_input == 0 ? 1 : 0), axis_(c.input(axis_input)) {
    for (int i = 0; i < c.num_inputs() - 1; ++i) parts_.push_back(c.input(first_ + i));
  }

  void Add() {
    const GradientValue& gradient = c_.raw_grad();
    const Tensor axis = c_.graph().StaticValue(axis_);
    const Shape& shape = parts_[0].shape();
    const int64_t position = axis.present() ? axis.ToInts()[0] : -1;
    const bool stays_sparse =
        gradient.is_sparse() && axis.present() && (position >= 0 || shape.has_rank());
    // A constant from outside a branch would enter it through a Switch, and no longer be known.
    if (!gradient.is_sparse() && axis_.node->type() == "Const" &&
        axis_.node->context() != gradient.values.node->context()) {
      axis_ = c_.Const(axis);
    }
    axis_ = c_.Op("FloorMod", {CastTo(c_, axis_, DType::kInt32), RankOf(c_, parts_[0])});
    if (!stays_sparse) return ShareDense(c_.grad());
    if (position < 0) RankOf(c_, parts_[0]);  // Unused, but counted.
    if (position == 0 || (position < 0 && position == -shape.rank())) return ShareRows(gradient);
    ShareColumns(gradient);
  }

 private:
  void ShareDense(Output gradient) {
    std::vector<Output> shapes = ShapesOf(c_, parts_);
    if (parts_.size() > kMostSlices) {
      const Output table = c_.Op("Pack", shapes, {{"axis", 1}});
      const Output row =
          c_.Op("Slice", {table, c_.Op("Pack", {axis_, c_.Int(0)}), c_.Ints({1, -1})});
      Node* shares = c_.AddNode("SplitV", {gradient, c_.Op("Squeeze", {row}), axis_},
                                {{"num_split", std::ssize(parts_)}});
      for (int i = 0; i < std::ssize(parts_); ++i) c_.set(first_ + i, shares->output(i));
      return;
    }
    shapes.insert(shapes.begin(), axis_);
    Node* offsets = c_.AddNode("ConcatOffset", shapes);
    for (int i = 0; i < std::ssize(parts_); ++i) {
      c_.set(first_ + i, c_.Op("Slice", {gradient, offsets->output(i), shapes[i + 1]}));
    }
  }

  // Along axis 0, each part takes the rows whose indices fall in it.
  void ShareRows(const GradientValue& gradient) {
    const Output indices = gradient.indices;
    Output start = c_.Int(0, indices.dtype());
    for (int i = 0; i < std::ssize(parts_); ++i) {
      const Output shape = ShapeOf(c_, parts_[i]);
      const Output rows = CastTo(c_, Gather(c_, shape, axis_), indices.dtype());
      const Output end = c_.Op("AddV2", {start, rows});
      const Output inside = c_.Op(
          "LogicalAnd", {c_.Op("GreaterEqual", {indices, start}), c_.Op("Less", {indices, end})});
      const Output chosen =
          c_.Op("Squeeze", {c_.Op("Where", {inside})}, {{"squeeze_dims", std::vector<int64_t>{1}}});
      c_.set(first_ + i, {Gather(c_, gradient.values, chosen),
                          c_.Op("Sub", {Gather(c_, indices, chosen), start}), shape});
      start = end;
    }
  }

  // Along any other, each part takes a slice of every row.
  void ShareColumns(const GradientValue& gradient) {
    std::vector<Output> shapes;
    shapes.reserve(parts_.size());
    for (const Output part : parts_) shapes.push_back(ShapeOf(c_, part));
    const auto zeros = [&](Output count) { return c_.Op("Fill", {count, c_.Int(0)}); };
    const Output rank = ShapeOf(c_, shapes[0]);
    const Output axes_after = c_.Op("Sub", {c_.Op("Sub", {rank, axis_}), c_.Int(1)});
    const Output only_axis =
        Concat(c_, {zeros(ExpandDims(c_, axis_, 0)), c_.Ints({1}), zeros(axes_after)});
    Output begin = zeros(rank);
    for (int i = 0; i < std::ssize(parts_); ++i) {
      const Output row_shape = c_.Op("Slice", {shapes[i], c_.Ints({1}), c_.Ints({-1})});
      const Output size = Concat(c_, {c_.Ints({-1}), row_shape});
      c_.set(first_ + i,
             {c_.Op("Slice", {gradient.values, begin, size}), gradient.indices, shapes[i]});
      begin = c_.Op("Add", {begin, c_.Op("Mul", {shapes[i], only_axis})});
    }
  }

  GradientContext& c_;
  int first_;
  Output axis_;
  std::vector<Output> parts_;
};

void SplitShape(ShapeContext& c) {
  const Shape input = c.input(1).WithRankAtLeast(1);
  const std::optional<int64_t> axis = ScalarInput(c, 0);
  if (!axis) return SetEveryOutput(c, OnlyRankOf(input));
  const int64_t size = input.dim(*axis);
  if (size == kUnknownDim) return SetEveryOutput(c, input);
  if (size % c.num_outputs() != 0) {
    throw InvalidArgument("Cannot split a size of ", size, " evenly into ", c.num_outputs());
  }
  SetEveryOutput(c, input.WithDim(*axis, size / c.num_outputs()));
}

// `sizes`, with a -1 replaced by what the others leave of `total`.
Dims CompleteSplitSizes(Dims sizes, int64_t total) {
  if (std::ranges::min(sizes) < -1 || std::ranges::count(sizes, -1) > 1) {
    throw InvalidArgument("Split sizes must not be negative, but for one -1: ", sizes);
  }
  if (total == kUnknownDim) return sizes;
  int64_t given = 0;
  for (const int64_t size : sizes) given = AddDims(given, std::max<int64_t>(size, 0));
  int64_t* open = std::ranges::find(sizes, -1);
  if (open == sizes.end() ? given != total : given > total) {
    throw InvalidArgument("Cannot split a size of ", total, " into ", sizes);
  }
  if (open != sizes.end()) *open = total - given;
  return sizes;
}

void SplitVShape(ShapeContext& c) {
  const Shape input = c.input(0).WithRankAtLeast(1);
  c.input(1).Merge({c.num_outputs()});
  const std::optional<int64_t> axis = ScalarInput(c, 2);
  if (!axis) return SetEveryOutput(c, OnlyRankOf(input));
  const std::optional<Dims> given = c.input_ints(1);
  if (!given) return SetEveryOutput(c, input.WithDim(*axis, kUnknownDim));
  const Dims sizes = CompleteSplitSizes(*given, input.dim(*axis));
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, input.WithDim(*axis, sizes[i]));
}

void SplitGradient(GradientContext& c, int value_input, int axis_input) {
  std::vector<Output> inputs = OutputGradients(c);
  if (inputs.size() == 1) return c.set(value_input, c.Op("Identity", inputs));
  inputs.push_back(c.input(axis_input));
  c.set(value_input, c.Op("ConcatV2", std::move(inputs)));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Pack")
      .Input("values: N * T")
      .Output("output: T")
      .Attr("N: int >= 1")
      .Attr("T: type")
      .Attr("axis: int = 0")
      .Is(Trait::kStaticValue)
      .Is(Trait::kViewWhenSameSize)
      .Infer(PackShape)
      .Gradient(PackGradient);
  ops.Add("Unpack")
      .Input("value: T")
      .Output("output: num * T")
      .Attr("num: int >= 0")
      .Attr("T: type")
      .Attr("axis: int = 0")
      .Infer(UnpackShape)
      .Gradient(UnpackGradient);
  ops.Add("ConcatV2")
      .Input("values: N * T")
      .Input("axis: Tidx", InputUse::kHost)
      .Output("output: T")
      .Attr("N: int >= 2")
      .Attr("T: type")
      .Attr("Tidx: {int32, int64} = int32")
      .Is(Trait::kStaticValue)
      .Is(Trait::kViewWhenSameSize)
      .Infer([](ShapeContext& c) { ConcatShape(c, c.num_inputs() - 1); })
      .Gradient([](GradientContext& c) { ConcatGradient(c, c.num_inputs() - 1).Add(); });
  ops.Add("Concat")
      .Input("concat_dim: int32", InputUse::kHost)
      .Input("values: N * T")
      .Output("output: T")
      .Attr("N: int >= 2")
      .Attr("T: type")
      .Is(Trait::kStaticValue)
      .Infer([](ShapeContext& c) { ConcatShape(c, 0); })
      .Gradient([](GradientContext& c) { ConcatGradient(c, 0).Add(); });
  ops.Add("ConcatOffset")
      .Input("concat_dim: int32", InputUse::kHost)
      .Input("shape: N * int32", InputUse::kHost)
      .Output("offset: N * int32")
      .Attr("N: int >= 2")
      .Infer(ConcatOffsetShape)
      .NotDifferentiable();
  ops.Add("Split")
      .Input("split_dim: int32", InputUse::kHost)
      .Input("value: T")
      .Output("output: num_split * T")
      .Attr("num_split: int >= 1")
      .Attr("T: type")
      .Infer(SplitShape)
      .Gradient([](GradientContext& c) { SplitGradient(c, 1, 0); });
  ops.Add("SplitV")
      .Input("value: T")
      .Input("size_splits: Tlen", InputUse::kHost)
      .Input("split_dim: int32", InputUse::kHost)
      .Output("output: num_split * T")
      .Attr("num_split: int >= 1")
      .Attr("T: type")
      .Attr("Tlen: {int32, int64} = int64")
      .Infer(SplitVShape)
      .Gradient([](GradientContext& c) { SplitGradient(c, 0, 2); });
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
