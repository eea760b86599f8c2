// Ops that move the elements of sparse tensors about, whatever their dtype.
#include "graph/expansion.h"
#include "ops/sparse_support.h"

namespace headrace::sparse {
namespace {

using array::Element;
using array::ExpandDims;
using array::Gather;
using array::SumOfAll;

void ReorderShape(ShapeContext& c) {
  CheckInput(c, 0);
  for (int i = 0; i < 2; ++i) c.set_output(i, c.input(i).WithRank(2 - i));
}

// Reorders the positions of the elements in the same way, and takes the gradient back by them.
void ReorderGradient(GradientContext& c) {
  const Output count = Element(c, ShapeOf(c, c.input(0)), 0);
  const Output positions = c.Op("Range", {c.Int(0), count, c.Int(1)});
  const Output order = c.AddNode("SparseReorder", {c.input(0), positions, c.input(2)})->output(1);
  c.Op("Identity", {c.input(2)});  // unused, but it counts towards later seeds
  c.set(1, Gather(c, c.grad(1), c.Op("InvertPermutation", {order})));
}

void ReshapeShape(ShapeContext& c) {
  const Shape indices = c.input(0).Merge({kUnknownDim, c.input(1).WithRank(1).dim(0)});
  const Shape new_shape = c.input(2).WithRank(1);
  c.set_output(0, {indices.dim(0), new_shape.dim(0)});
  c.set_output(1, new_shape);
}

void ConcatShape(ShapeContext& c) {
  const int parts = c.num_inputs() / 3;
  Sizes total = {0, kUnknownDim};
  for (int i = 0; i < parts; ++i) {
    const Shape indices = c.input(i).Merge(
        {c.input(parts + i).WithRank(1).dim(0), c.input(2 * parts + i).WithRank(1).dim(0)});
    total = {AddDims(total.count, indices.dim(0)), MergeDims(total.rank, indices.dim(1))};
  }
  SetOutput(c, 0, total);
}

void SliceShape(ShapeContext& c) {
  const Shape per_axis = Shape{CheckInput(c, 0).rank}.Merge(c.input(3)).Merge(c.input(4));
  SetOutput(c, 0, {kUnknownDim, per_axis.dim(0)});
}

void SliceGradient(GradientContext& c) {
  c.set(1, c.Op("SparseSliceGrad", {c.grad(1), c.input(0), c.input(3), c.output(0)}));
}

void SliceGradShape(ShapeContext& c) {
  const Shape indices = c.input(1).Merge({kUnknownDim, c.input(2).WithRank(1).dim(0)});
  c.input(3).Merge({c.input(0).WithRank(1).dim(0), indices.dim(1)});
  c.set_output(0, {indices.dim(0)});
}

void ExpandSliceGrad(ExpansionContext& c) {
  c.set(0,
        c.Op("_SparseLookUp", {c.Op("AddV2", {c.input(3), c.input(2)}), c.input(0), c.input(1)}));
}

void LookUpShape(ShapeContext& c) {
  const Shape table = c.input(0).Merge({c.input(1).WithRank(1).dim(0), kUnknownDim});
  c.set_output(0, {c.input(2).Merge({kUnknownDim, table.dim(1)}).dim(0)});
}

void SplitShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  const int64_t rank = CheckInput(c, 1).rank;
  const int parts = c.num_outputs() / 3;
  for (int i = 0; i < parts; ++i) {
    c.set_output(i, {kUnknownDim, rank});
    c.set_output(parts + i, {kUnknownDim});
    c.set_output(2 * parts + i, {rank});
  }
}

void FillEmptyRowsShape(ShapeContext& c) {
  const Sizes sizes = CheckInput(c, 0);
  if (sizes.rank == 0) throw InvalidArgument("A sparse scalar has no rows");
  c.input(3).WithRank(0);
  const std::optional<PartialInts> shape = c.input_elements(2);
  const int64_t rows = shape ? shape->front().value_or(kUnknownDim) : kUnknownDim;
  c.set_output(0, {kUnknownDim, sizes.rank});
  c.set_output(1, {kUnknownDim});
  c.set_output(2, {rows});
  c.set_output(3, {sizes.count});
}

void FillEmptyRowsGradient(GradientContext& c) {
  Node* gradients = c.AddNode("SparseFillEmptyRowsGrad", {c.output(3), c.grad(1)});
  c.set(1, gradients->output(0));
  c.set(3, gradients->output(1));
}

void FillEmptyRowsGradShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  c.set_output(0, c.input(0).WithRank(1));
  c.set_output(1, {});
}

void ExpandFillEmptyRowsGrad(ExpansionContext& c) {
  const Output stored = Gather(c, c.input(1), c.input(0));
  const Output filled =
      c.Op("TensorScatterUpdate", {c.input(1), ExpandDims(c, c.input(0), 1), ZerosLike(c, stored)});
  c.set(0, stored);
  c.set(1, SumOfAll(c, filled));
}

void DefineOps(OpRegistry& ops) {
  AddInput(ops.Add("SparseReorder"), "input_")
      .Output("output_indices: int64")
      .Output("output_values: T")
      .Attr("T: type")
      .Infer(ReorderShape)
      .Gradient(ReorderGradient);
  ops.Add("SparseReshape")
      .Input("input_indices: int64")
      .Input("input_shape: int64")
      .Input("new_shape: int64")
      .Output("output_indices: int64")
      .Output("output_shape: int64")
      .Infer(ReshapeShape);
  AddOutput(ops.Add("SparseConcat"), "output_")
      .Input("indices: N * int64")
      .Input("values: N * T")
      .Input("shapes: N * int64")
      .Attr("concat_dim: int")
      .Attr("N: int >= 2")
      .Attr("T: type")
      .Infer(ConcatShape)
      .NotDifferentiable();
  AddOutput(AddInput(ops.Add("SparseSlice"), ""), "output_")
      .Input("start: int64")
      .Input("size: int64")
      .Attr("T: type")
      .Infer(SliceShape)
      .Gradient(SliceGradient);
  ops.Add("SparseSliceGrad")
      .Input("backprop_val_grad: T")
      .Input("input_indices: int64")
      .Input("input_start: int64")
      .Input("output_indices: int64")
      .Output("val_grad: T")
      .TypeAttr("T", kNumberTypes)
      .Infer(SliceGradShape)
      .Expand(ExpandSliceGrad);
  // The values at the wanted indices, or zeros. An index that repeats takes its values in turn.
  ops.Add("_SparseLookUp")
      .Input("indices: int64")
      .Input("values: T")
      .Input("wanted: int64")
      .Output("found: T")
      .Attr("T: type")
      .Infer(LookUpShape);
  AddInput(ops.Add("SparseSplit").Input("split_dim: int64"), "")
      .Output("output_indices: num_split * int64")
      .Output("output_values: num_split * T")
      .Output("output_shape: num_split * int64")
      .Attr("num_split: int >= 1")
      .Attr("T: type")
      .Infer(SplitShape);
  ops.Add("SparseFillEmptyRows")
      .Input("indices: int64")
      .Input("values: T")
      .Input("dense_shape: int64")
      .Input("default_value: T")
      .Output("output_indices: int64")
      .Output("output_values: T")
      .Output("empty_row_indicator: bool")
      .Output("reverse_index_map: int64")
      .Attr("T: type")
      .Infer(FillEmptyRowsShape)
      .Gradient(FillEmptyRowsGradient);
  ops.Add("SparseFillEmptyRowsGrad")
      .Input("reverse_index_map: int64")
      .Input("grad_values: T")
      .Output("d_values: T")
      .Output("d_default_value: T")
      .Attr("T: type")
      .Infer(FillEmptyRowsGradShape)
      .Expand(ExpandFillEmptyRowsGrad);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::sparse
