// Ops that read a tensor at indices which are themselves data.
#include "ops/array_support.h"

namespace headrace::array {
namespace {

int BatchRank(const NodeInfo& node, const Shape& indices) {
  const AttrValue* attr = node.attrs.Find("batch_dims");
  const int64_t given = attr == nullptr ? 0 : attr->AsInt();
  if (given == 0) return 0;
  if (given < -indices.rank() || given > indices.rank()) {
    throw InvalidArgument("batch_dims is ", given, ", but the indices have shape ", indices);
  }
  return static_cast<int>(given < 0 ? given + indices.rank() : given);
}

// Without an axis, the first one after the batch is taken.
void GatherShape(ShapeContext& c, const Shape& params, bool has_axis) {
  params.WithRankAtLeast(1);
  const Shape& indices = c.input(1);
  const std::optional<int64_t> given = has_axis ? ScalarInput(c, 2) : std::nullopt;
  if (given) params.dim(*given);
  if (!params.has_rank() || !indices.has_rank()) return;
  const int batch = BatchRank(c.node(), indices);
  if (has_axis && !given) {
    return c.set_output(0, Shape::UnknownOfRank(params.rank() - 1 + indices.rank() - batch));
  }
  const int axis = CanonicalAxis(given.value_or(batch), params.rank());
  if (axis < batch || !params.Slice(0, batch).IsCompatibleWith(indices.Slice(0, batch))) {
    throw InvalidArgument("Shapes ", params, " and ", indices, " must share ", batch,
                          " batch axes before axis ", axis);
  }
  c.set_output(0,
               params.Slice(0, axis).Concat(indices.Slice(batch)).Concat(params.Slice(axis + 1)));
}

// Adds the gradient of a gather from a tensor whose shape is `shape`.
class GatherGradient {
 public:
  GatherGradient(GradientContext& c, Output shape)
      : c_(c),
        shape_(shape),
        indices_(c.input(1)),
        index_count_(ExpandDims(c, SizeOf(c, indices_), 0)) {}

  // Along axis 0 the gradient stays sparse.
  void AsRows() {
    const Output rows_shape = Concat(c_, {index_count_, Elements(c_, shape_, 1)});
    c_.set(0, {c_.Op("Reshape", {c_.grad(), rows_shape}),
               c_.Op("Reshape", {indices_, index_count_}), shape_});
  }

  // Moves the gathered axis to just after the batch, sums along it by index, and moves it back.
  void AlongAxis(Output axis, int batch) {
    const auto slice = [&](Output begin, Output end, const char* mask) {
      return c_.Op("StridedSlice", {shape_, begin, end, c_.Ints({1})}, {{mask, 1}});
    };
    const auto list = [&](Output scalar) { return c_.Op("Pack", {scalar}); };
    const auto range = [&](Output from, Output to) {
      return c_.Op("Range", {from, to, c_.Int(1)});
    };
    const auto next = [&](Output x) { return c_.Op("AddV2", {x, c_.Int(1)}); };

    const Output outer_shape = slice(c_.Ints({0}), list(axis), "begin_mask");
    const Output inner_shape = Elements(c_, slice(list(axis), c_.Ints({0}), "end_mask"), 1);
    const Output flat_shape = Concat(c_, {outer_shape, c_.Ints({-1}), inner_shape});
    const Output position = SizeOf(c_, outer_shape);
    const Output batch_axes = range(c_.Int(0), c_.Int(batch));
    const Output outer_axes = range(c_.Int(batch), position);
    const Output inner_axes = range(next(position), SizeOf(c_, flat_shape));

    const Output flat = c_.Op("Reshape", {c_.grad(), flat_shape});
    const Output moved = c_.Op(
        "Transpose", {flat, Concat(c_, {batch_axes, list(position), outer_axes, inner_axes})});
    const Output size = slice(list(axis), list(next(axis)), "shrink_axis_mask");
    index_count_ = ExpandDims(c_, SizeOf(c_, indices_), 0);
    const Output sums =
        batch == 0 ? SumByIndex(moved, indices_, size) : SumInBatch(moved, size, batch);
    const Output order = Concat(c_, {batch_axes, next(outer_axes), c_.Ints({batch}), inner_axes});
    c_.set(0, c_.Op("Transpose", {sums, order}));
  }

 private:
  Output SumByIndex(Output rows, Output indices, Output size) {
    return c_.Op("UnsortedSegmentSum", {rows, c_.Op("Reshape", {indices, index_count_}), size});
  }

  // Folds the batch into the gathered axis, by giving each member its own range of indices.
  Output SumInBatch(Output values, Output size, int batch) {
    const Output shape = ShapeOf(c_, values);
    const Output batch_shape = Elements(c_, shape, 0, batch);
    const Output row_shape = Elements(c_, Elements(c_, shape, batch), 1);
    const Output rows_shape = Concat(c_, {c_.Ints({-1}), row_shape});
    const Output total = c_.Op("Mul", {size, c_.Op("Prod", {batch_shape, c_.Ints({0})})});

    const DType dtype = indices_.dtype();
    const Output sizes = CastTo(c_, shape_, dtype);
    Output stride = c_.Int(1, dtype);
    Output indices = indices_;
    for (int axis = batch - 1; axis >= 0; --axis) {
      const Output count = Element(c_, sizes, axis);
      const Output inner = Element(c_, sizes, axis + 1);
      stride = c_.Op("Mul", {stride, axis == batch - 1 ? CastTo(c_, size, dtype) : inner});
      const Output members = c_.Op("Range", {c_.Int(0, dtype), count, c_.Int(1, dtype)});
      std::vector<Output> column(indices_.shape().rank(), count);
      for (int i = 0; i < std::ssize(column); ++i) {
        if (i != axis) column[i] = c_.Int(1, dtype);
      }
      const Output starts = c_.Op("Mul", {members, stride});
      indices = c_.Op("AddV2", {indices, c_.Op("Reshape", {starts, c_.Op("Pack", column)})});
    }
    const Output sums = SumByIndex(c_.Op("Reshape", {values, rows_shape}), indices, total);
    return c_.Op("Reshape", {sums, Concat(c_, {batch_shape, rows_shape})});
  }

  GradientContext& c_;
  Output shape_;
  Output indices_;
  Output index_count_;
};

void AddGatherGradient(GradientContext& c, Output shape, Output axis) {
  const Shape& indices = c.input(1).shape();
  const int batch = BatchRank(*c.node()->info(), indices);
  const Tensor known = axis ? c.graph().StaticValue(axis) : Tensor::Scalar<int32_t>(batch);
  GatherGradient gradient(c, shape);
  if (known.present() && known.ToInts()[0] == 0) return gradient.AsRows();
  gradient.AlongAxis(axis ? CastTo(c, axis, DType::kInt32) : c.Int(batch), batch);
}

void TensorGatherGradient(GradientContext& c) {
  // The params may be large, so their shape is taken where they are.
  const Builder there = c.ColocatedWith(c.input(0).node);
  const Output shape = CastTo(there, ShapeOf(there, c.input(0), DType::kInt64), DType::kInt32);
  AddGatherGradient(c, shape, c.num_inputs() == 3 ? c.input(2) : Output());
}

void ResourceGatherGradient(GradientContext& c) {
  const std::vector<TensorType>& contents = c.input(0).facts().contents;
  const bool is_known = c.input(0).node->op().has(Trait::kVariable) && contents[0].shape.is_known();
  AddGatherGradient(
      c, is_known ? c.Ints(contents[0].shape.dims()) : c.Op("VariableShape", {c.input(0)}), {});
}

void GatherNdShape(ShapeContext& c, const Shape& params) {
  const Shape indices = c.input(1).WithRankAtLeast(1);
  const int64_t depth = indices.dim(-1);
  if (!params.has_rank() || depth == kUnknownDim) return;
  if (depth > params.rank()) {
    throw InvalidArgument("Indices of length ", depth, " are too long for shape ", params);
  }
  c.set_output(0, indices.Slice(0, -1).Concat(params.Slice(depth)));
}

void GatherNdGradient(GradientContext& c) {
  const Output indices = c.input(1);
  const Output shape = c.input(0).dtype() == DType::kResource
                           ? c.Op("VariableShape", {c.input(0)}, {{"out_type", indices.dtype()}})
                           : ShapeOf(c, c.input(0), indices.dtype());
  if (indices.shape().rank() == 2 && indices.shape().dim(1) == 1) {
    const Output rows = c.Op("Squeeze", {indices}, {{"squeeze_dims", std::vector<int64_t>{-1}}});
    return c.set(0, {c.grad(), rows, shape});
  }
  c.set(0, c.Op("ScatterNd", {indices, c.grad(), shape}));
}

void DynamicPartitionShape(ShapeContext& c) {
  const Shape part = Shape{kUnknownDim}.Concat(ShapeAfter(c.input(0), c.input(1)));
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, part);
}

// Partitions the positions of the rows in the same way, and stitches the gradients back by them.
void DynamicPartitionGradient(GradientContext& c) {
  const Output shape = ShapeOf(c, c.input(1));
  const Output count = c.Op("Prod", {shape, c.Ints({0})});
  const Output positions = c.Op("Reshape", {c.Op("Range", {c.Int(0), count, c.Int(1)}), shape});
  Node* parts = c.AddNode("DynamicPartition", {positions, c.input(1)},
                          {{"num_partitions", c.attr("num_partitions")}});
  std::vector<Output> inputs = OutputGradients(c);
  for (int i = 0; i < parts->num_outputs(); ++i)
    inputs.insert(inputs.begin() + i, parts->output(i));
  c.set(0, c.Op("Reshape", {c.Op("DynamicStitch", inputs), ShapeOf(c, c.input(0))}));
}

void DefineOps(OpRegistry& ops) {
  constexpr std::string_view kIndexType = "Tindices: {int32, int64}";
  ops.Add("Gather")
      .Input("params: Tparams")
      .Input("indices: Tindices")
      .Output("output: Tparams")
      .Attr("validate_indices: bool = true")
      .Attr("Tparams: type")
      .Attr(kIndexType)
      .Infer([](ShapeContext& c) { GatherShape(c, c.input(0), false); })
      .Gradient(TensorGatherGradient);
  ops.Add("GatherV2")
      .Input("params: Tparams")
      .Input("indices: Tindices")
      .Input("axis: Taxis", InputUse::kHost)
      .Output("output: Tparams")
      .Attr("batch_dims: int = 0")
      .Attr("Tparams: type")
      .Attr(kIndexType)
      .Attr("Taxis: {int32, int64}")
      .Infer([](ShapeContext& c) { GatherShape(c, c.input(0), true); })
      .Gradient(TensorGatherGradient);
  ops.Add("ResourceGather")
      .Input("resource: resource", InputUse::kReadVariable)
      .Input("indices: Tindices")
      .Output("output: dtype")
      .Attr("batch_dims: int = 0")
      .Attr("validate_indices: bool = true")
      .Attr("dtype: type")
      .Attr(kIndexType)
      .Infer([](ShapeContext& c) { GatherShape(c, c.variable_shape(0), false); })
      .Gradient(ResourceGatherGradient);
  ops.Add("GatherNd")
      .Input("params: Tparams")
      .Input("indices: Tindices")
      .Output("output: Tparams")
      .Attr("Tparams: type")
      .Attr(kIndexType)
      .Infer([](ShapeContext& c) { GatherNdShape(c, c.input(0)); })
      .Gradient(GatherNdGradient);
  ops.Add("ResourceGatherNd")
      .Input("resource: resource", InputUse::kReadVariable)
      .Input("indices: Tindices")
      .Output("output: dtype")
      .Attr("dtype: type")
      .Attr(kIndexType)
      .Infer([](ShapeContext& c) { GatherNdShape(c, c.variable_shape(0)); })
      .Gradient(GatherNdGradient);
  ops.Add("DynamicPartition")
      .Input("data: T")
      .Input("partitions: int32")
      .Output("outputs: num_partitions * T")
      .Attr("num_partitions: int >= 1")
      .Attr("T: type")
      .Infer(DynamicPartitionShape)
      .Gradient(DynamicPartitionGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
