// Moving blocks of an image to the batch or to the channels, and back.
#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "ops/array_support.h"
#include "ops/sliding_window.h"

namespace headrace {
namespace {

int64_t DivideEvenly(int64_t size, int64_t parts) {
  if (size == kUnknownDim || parts == kUnknownDim) return kUnknownDim;
  if (size % parts != 0) throw InvalidArgument("Size ", size, " is not divisible by ", parts);
  return size / parts;
}

// The blocks' sizes and the margins that are padded or cropped, as far as they are known.
struct Blocking {
  Shape images;
  Dims sizes;
  Dims margins;  // both ends together
  int64_t volume = 1;
};

std::optional<Blocking> ReadBlocking(ShapeContext& c) {
  const int last = c.num_inputs() - 1;
  const bool is_square = last == 1;
  const int64_t count = MergeDims(is_square ? 2 : c.input(1).WithRank(1).dim(0),
                                  c.input(last).Merge({kUnknownDim, 2}).dim(0));
  if (count == kUnknownDim) return std::nullopt;
  Blocking blocking = {is_square ? c.input(0).WithRank(4)
                                 : c.input(0).WithRankAtLeast(AddDims(count, 1))};
  if (!blocking.images.has_rank()) return std::nullopt;
  const std::optional<Dims> sizes =
      is_square ? Dims(2, c.attr("block_size").AsInt()) : c.input_ints(1);
  const std::optional<Dims> ends = c.input_ints(last);
  if (sizes && std::ranges::any_of(*sizes, [](int64_t size) { return size < 1; })) {
    throw InvalidArgument("The block's sizes must be positive, but are ", *sizes);
  }
  if (ends && std::ranges::any_of(*ends, [](int64_t size) { return size < 0; })) {
    throw InvalidArgument("Paddings and crops must not be negative, but are ", *ends);
  }
  for (int64_t i = 0; i < count; ++i) {
    blocking.sizes.push_back(sizes ? (*sizes)[i] : kUnknownDim);
    blocking.margins.push_back(ends ? AddDims((*ends)[2 * i], (*ends)[2 * i + 1]) : kUnknownDim);
    blocking.volume = MultiplyDims(blocking.volume, blocking.sizes[i]);
  }
  return blocking;
}

void SpaceToBatchShape(ShapeContext& c) {
  const std::optional<Blocking> blocking = ReadBlocking(c);
  if (!blocking) return;
  Dims dims = blocking->images.dims();
  dims[0] = MultiplyDims(dims[0], blocking->volume);
  for (size_t i = 0; i < blocking->sizes.size(); ++i) {
    dims[i + 1] = DivideEvenly(AddDims(dims[i + 1], blocking->margins[i]), blocking->sizes[i]);
  }
  c.set_output(0, Shape(dims));
}

void BatchToSpaceShape(ShapeContext& c) {
  const std::optional<Blocking> blocking = ReadBlocking(c);
  if (!blocking) return;
  Dims dims = blocking->images.dims();
  dims[0] = DivideEvenly(dims[0], blocking->volume);
  for (size_t i = 0; i < blocking->sizes.size(); ++i) {
    const int64_t whole = MultiplyDims(dims[i + 1], blocking->sizes[i]);
    const int64_t cropped = blocking->margins[i];
    const bool is_known = whole != kUnknownDim && cropped != kUnknownDim;
    if (is_known && cropped > whole) {
      throw InvalidArgument("Cannot crop ", cropped, " elements from an axis of size ", whole);
    }
    dims[i + 1] = is_known ? whole - cropped : kUnknownDim;
  }
  c.set_output(0, Shape(dims));
}

template <bool kToDepth>
void DepthShape(ShapeContext& c) {
  const int64_t side = c.attr("block_size").AsInt();
  const int channel_axis = HasChannelsFirst(c.node()) ? 1 : 3;
  Dims dims = c.input(0).WithRank(4).dims();
  for (int axis = 1; axis < 4; ++axis) {
    const int64_t factor = axis == channel_axis ? MultiplyDims(side, side) : side;
    const bool grows = (axis == channel_axis) == kToDepth;
    dims[axis] = grows ? MultiplyDims(dims[axis], factor) : DivideEvenly(dims[axis], factor);
  }
  c.set_output(0, Shape(dims));
}

// The gradient of XToY is YToX.
void InverseGradient(GradientContext& c) {
  const std::string& op = c.node()->type();
  const std::string inverse = StrCat(op.substr(7, 5), "To", op.substr(0, 5), op.substr(12));
  std::vector<Output> inputs = c.node()->inputs();
  inputs[0] = c.grad();
  c.set(0, c.Op(inverse, inputs, CopyAttrs(*c.node()->info(), {"block_size", "data_format"})));
}

void PatchesShape(ShapeContext& c) {
  const SlidingWindow window = ListedWindow(c.node(), c.input(0), Dims(c.attr("ksizes").AsInts()),
                                            Dims(c.attr("strides").AsInts()));
  const int64_t taps = Shape(window.Each(&WindowAxis::taps)).num_elements();
  c.set_output(0, window.OutputShape(MultiplyDims(taps, window.channels)));
}

// The patches of an image of pixel numbers say where each tap came from. Padding becomes -1, which
// the segment sum drops.
void PatchesGradient(GradientContext& c) {
  const int rank = ImageRank(*c.node()->info());
  const Output shape = ShapeOf(c, c.input(0));
  const Output batch = array::Element(c, shape, 0);
  const Output channels = array::Element(c, shape, rank - 1);
  const Output space = array::Elements(c, shape, 1, rank - 1);
  const Output one = c.Int(1);
  const Output pixels = c.Op("Prod", {space, c.Int(0)});
  const Output numbers = c.Op("Reshape", {c.Op("Range", {one, c.Op("AddV2", {pixels, one}), one}),
                                          array::Concat(c, {c.Ints({1}), space, c.Ints({1})})});
  const Output patches =
      c.Op(c.node()->type(), {numbers},
           CopyAttrs(*c.node()->info(), {"ksizes", "strides", "rates", "padding"}));
  const Output sources = array::Reshape(c, c.Op("Sub", {patches, one}), {-1});
  const auto swapped = [&](Output x) { return c.Op("Transpose", {x, c.Ints({1, 0, 2})}); };
  const Output taps =
      c.Op("Reshape", {c.grad(), c.Op("Pack", {batch, SizeOf(c, sources), channels})});
  const Output sums = c.Op("UnsortedSegmentSum", {swapped(taps), sources, pixels});
  c.set(0, c.Op("Reshape", {swapped(sums), shape}));
}

OpDef& Rearrangement(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return ops.Add(name)
      .Input("input: T")
      .Output("output: T")
      .Attr("T: type")
      .Infer(shape)
      .Gradient(InverseGradient);
}

void DefineBatchOps(OpRegistry& ops, const std::string& name, ShapeFn shape,
                    const std::string& margins, const std::string& square_index_type) {
  Rearrangement(ops, name, shape)
      .Input(StrCat(margins, ": ", square_index_type), InputUse::kHost)
      .TypeAttr(square_index_type, kIndexTypes, DType::kInt32)
      .Attr("block_size: int >= 2");
  Rearrangement(ops, name + "ND", shape)
      .Input("block_shape: Tblock_shape", InputUse::kHost)
      .Input(StrCat(margins, ": T", margins), InputUse::kHost)
      .TypeAttr("Tblock_shape", kIndexTypes, DType::kInt32)
      .TypeAttr("T" + margins, kIndexTypes, DType::kInt32);
}

OpDef& Patches(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Output("patches: T")
      .Attr("ksizes: list(int) >= 4")
      .Attr("strides: list(int) >= 4")
      .TypeAttr("T", kRealTypes)
      .Attr("padding: {'SAME', 'VALID'}")
      .Infer(PatchesShape)
      .Gradient(PatchesGradient);
}

void DefineOps(OpRegistry& ops) {
  DefineBatchOps(ops, "SpaceToBatch", SpaceToBatchShape, "paddings", "Tpaddings");
  DefineBatchOps(ops, "BatchToSpace", BatchToSpaceShape, "crops", "Tidx");
  for (OpDef* op : {&Rearrangement(ops, "SpaceToDepth", DepthShape<true>),
                    &Rearrangement(ops, "DepthToSpace", DepthShape<false>)}) {
    op->Attr("block_size: int >= 2").Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'");
  }
  Patches(ops, "ExtractImagePatches").Input("images: T").Attr("rates: list(int) >= 4");
  Patches(ops, "ExtractVolumePatches").Input("input: T");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
