// Ops that read or write a regular part of a tensor.
#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/strided_slice.h"

namespace headrace::array {
namespace {

constexpr const char* kMasks[] = {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask",
                                  "shrink_axis_mask"};

// A slice that does not fit gets an unknown size. TensorFlow reports it only when the op runs, so
// that is left to the kernel.
int64_t SliceSize(int64_t available, std::optional<int64_t> begin, std::optional<int64_t> size) {
  if (!size) return kUnknownDim;
  if (*size < -1) throw InvalidArgument("A slice's size must be at least -1, but is ", *size);
  if (!begin || available == kUnknownDim) return *size;
  if (*begin < 0 || *begin > available || *size > available - *begin) return kUnknownDim;
  return *size == -1 ? available - *begin : *size;
}

void SliceShape(ShapeContext& c) {
  const Shape list = c.input(1).WithRank(1).Merge(c.input(2));
  const Shape input = list.is_known() ? c.input(0).WithRank(list.dim(0)) : c.input(0);
  if (!input.has_rank()) return;
  const PartialInts begin = c.input_elements(1).value_or(PartialInts(input.rank()));
  const PartialInts size = c.input_elements(2).value_or(PartialInts(input.rank()));
  Dims dims = input.dims();
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = SliceSize(dims[i], begin[i], size[i]);
  c.set_output(0, Shape(std::move(dims)));
}

void SliceGradient(GradientContext& c) {
  const Output begin = c.input(1);
  const Output column_shape = c.Op("Pack", {RankOf(c, c.input(0)), c.Int(1)});
  const Output spare =
      c.Op("Sub", {ShapeOf(c, c.input(0), begin.dtype()), ShapeOf(c, c.output(), begin.dtype())});
  const Output before = c.Op("Reshape", {begin, column_shape});
  const Output after = c.Op("Reshape", {c.Op("Sub", {spare, begin}), column_shape});
  c.set(0, c.Op("Pad", {c.grad(), Concat(c, {before, after}, 1)}));
}

// The slice of `whole` that inputs 1 to 3 describe, if enough is known of them.
std::optional<ResolvedSlice> InferSlice(ShapeContext& c, const Shape& whole) {
  c.input(1).WithRank(1).Merge(c.input(2)).Merge(c.input(3));
  const std::optional<Dims> strides = c.input_ints(3);
  if (!whole.has_rank() || !strides) return std::nullopt;
  return ResolveSlice(c.node(), whole, c.input_ints(1), c.input_ints(2), *strides);
}

void StridedSliceShape(ShapeContext& c) {
  const std::optional<ResolvedSlice> slice = InferSlice(c, c.input(0));
  if (!slice) return;
  c.set_output(0, slice->shape);
  // TensorFlow follows part of a shape through shape[1:], but not through shape[1].
  if (c.input(0).rank() != 1 || slice->shape != Shape{slice->ranges[0].count}) return;
  const std::optional<PartialInts> elements = c.input_elements(0);
  if (!elements || !slice->shape.is_known()) return;
  const auto [start, count, step] = slice->ranges[0];
  PartialInts taken(count);
  for (int64_t i = 0; i < count; ++i) taken[i] = (*elements)[start + i * step];
  c.set_output_elements(0, std::move(taken));
}

void StridedSliceGradShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  const Shape whole = c.input_as_shape(0);
  if (const auto slice = InferSlice(c, whole)) slice->shape.Merge(c.input(4));
  c.set_output(0, whole);
}

// The kernel checks the value against the shape that the variable has by then.
void StridedSliceAssignShape(ShapeContext& c) {
  InferSlice(c, c.variable_shape(0));
  if (c.num_outputs() == 1) c.set_output(0, c.variable_shape(0));
}

void StridedUpdateShape(ShapeContext& c) {
  if (const auto slice = InferSlice(c, c.input(0))) slice->shape.Merge(c.input(4));
  c.set_output(0, c.input(0));
}

Attrs MasksOf(const auto& c) {
  Attrs masks;
  for (const char* name : kMasks) masks.Set(name, c.attr(name));
  return masks;
}

void StridedSliceGradient(GradientContext& c) {
  const Output shape = ShapeOf(c, c.input(0), c.input(1).dtype());
  c.set(0, c.Op("StridedSliceGrad", {shape, c.input(1), c.input(2), c.input(3), c.grad()},
                MasksOf(c)));
}

void StridedSliceGradGradient(GradientContext& c) {
  c.set(4, c.Op("StridedSlice", {c.grad(), c.input(1), c.input(2), c.input(3)}, MasksOf(c)));
}

// The same slice of a tensor of positions tells where each new element goes.
void ExpandStridedUpdate(ExpansionContext& c) {
  constexpr DType kWide = DType::kInt64;
  const Output shape = ShapeOf(c, c.input(0), kWide);
  const Output all =
      c.Op("Range", {c.Int(0, kWide), SizeOf(c, c.input(0), kWide), c.Int(1, kWide)});
  const Output chosen =
      c.Op("StridedSlice", {c.Op("Reshape", {all, shape}), c.input(1), c.input(2), c.input(3)},
           MasksOf(c));
  const Output updated = c.Op(
      "TensorScatterUpdate",
      {Reshape(c, c.input(0), {-1}), Reshape(c, chosen, {-1, 1}), Reshape(c, c.input(4), {-1})});
  c.set(0, c.Op("Reshape", {updated, shape}));
}

OpDef& AddStrided(OpRegistry& ops, std::string_view name, std::string_view first, InputUse use) {
  OpDef& op = ops.Add(name).Input(first, use).Attr("T: type").Attr("Index: {int32, int64}");
  for (const char* list : {"begin: Index", "end: Index", "strides: Index"}) {
    op.Input(list, InputUse::kHost);
  }
  for (const char* mask : kMasks) op.Attr(StrCat(mask, ": int = 0"));
  return op;
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Slice")
      .Input("input: T")
      .Input("begin: Index", InputUse::kHost)
      .Input("size: Index", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr("Index: {int32, int64}")
      .Is(Trait::kViewWhenSameSize)
      .Infer(SliceShape)
      .Gradient(SliceGradient);
  AddStrided(ops, "StridedSlice", "input: T", InputUse::kData)
      .Output("output: T")
      .Infer(StridedSliceShape)
      .Gradient(StridedSliceGradient);
  AddStrided(ops, "StridedSliceGrad", "shape: Index", InputUse::kHost)
      .Input("dy: T")
      .Output("output: T")
      .Infer(StridedSliceGradShape)
      .Gradient(StridedSliceGradGradient);
  AddStrided(ops, "TensorStridedSliceUpdate", "input: T", InputUse::kData)
      .Input("value: T")
      .Output("output: T")
      .Infer(StridedUpdateShape)
      .Expand(ExpandStridedUpdate);
  AddStrided(ops, "StridedSliceAssign", "ref: Ref(T)", InputUse::kUpdateVariable)
      .Input("value: T")
      .Output("output_ref: Ref(T)")
      .Is(Trait::kStateful)
      .Infer(StridedSliceAssignShape);
  AddStrided(ops, "ResourceStridedSliceAssign", "ref: resource", InputUse::kUpdateVariable)
      .Input("value: T")
      .Is(Trait::kStateful)
      .Infer(StridedSliceAssignShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
