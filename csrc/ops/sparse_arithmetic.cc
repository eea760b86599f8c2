// Arithmetic between a sparse tensor and a sparse or dense one.
#include "graph/expansion.h"
#include "ops/sparse_support.h"
#include "ops/terms.h"

namespace headrace::sparse {
namespace {

using array::Concat;
using array::ExpandDims;
using array::Gather;

void MatMulShape(ShapeContext& c) {
  MergeDims(CheckInput(c, 0).rank, 2);
  const Shape a = c.input_as_shape(2).WithRank(2);
  const Shape b = c.input(3).WithRank(2);
  const int a_rows = c.attr("adjoint_a").AsBool() ? 1 : 0;
  const int b_rows = c.attr("adjoint_b").AsBool() ? 1 : 0;
  if (!Shape{a.dim(1 - a_rows)}.IsCompatibleWith({b.dim(b_rows)})) {
    throw InvalidArgument("Cannot multiply a sparse matrix of shape ", a, " by one of shape ", b);
  }
  c.set_output(0, {a.dim(a_rows), b.dim(1 - b_rows)});
}

// matrix[:, column]
Output Column(const Builder& b, Output matrix, int column) {
  return b.Op("StridedSlice",
              {matrix, b.Ints({0, column}), b.Ints({0, column + 1}), b.Ints({1, 1})},
              {{"begin_mask", 1}, {"end_mask", 1}, {"shrink_axis_mask", 2}}, "strided_slice");
}

// An element's gradient is the dot product of the two rows that it joins.
void MatMulGradient(GradientContext& c) {
  if (kComplexTypes.contains(c.input(1).dtype())) {
    throw Unimplemented("A complex sparse product has no gradient");
  }
  const bool adjoint_a = c.attr("adjoint_a").AsBool();
  const auto as_given = [&](Output b) {
    return c.attr("adjoint_b").AsBool() ? c.Op("Transpose", {b, c.Ints({1, 0})}) : b;
  };
  c.set(3, as_given(c.Op("SparseTensorDenseMatMul", {c.input(0), c.input(1), c.input(2), c.grad()},
                         {{"adjoint_a", !adjoint_a}})));
  const Output targets = Gather(c, c.grad(), Column(c, c.input(0), adjoint_a ? 1 : 0));
  const Output sources = Gather(c, as_given(c.input(3)), Column(c, c.input(0), adjoint_a ? 0 : 1));
  c.set(1, c.Op("Sum", {c.Op("Mul", {targets, sources}), c.Int(1)}));
}

void DenseAddShape(ShapeContext& c) {
  CheckInput(c, 0);
  c.set_output(0, c.input(3));
}

// TensorFlow compares the shapes only when the op runs.
void ExpandDenseAdd(ExpansionContext& c) {
  const Dims sparse_shape = c.graph().StaticValue(c.input(2)).ToInts();
  if (const Shape& dense = c.input(3).shape(); sparse_shape != dense.dims()) {
    throw InvalidArgument("Cannot add shape ", dense, " to the sparse ", sparse_shape);
  }
  c.set(0, c.Op("TensorScatterAdd", {c.input(3), c.input(0), c.input(1)}));
}

void DenseAddGradient(GradientContext& c) {
  c.set(1, c.Op("GatherNd", {c.grad(), c.input(0)}));
  c.set(3, c.raw_grad());
}

void CwiseShape(ShapeContext& c) {
  CheckInput(c, 0);
  c.set_output(0, {c.input(0).dim(0)});
}

// For each element of the sparse operand, the index of the dense one that broadcasts to it.
Output DenseIndices(const GradientContext& c, Output dense_shape) {
  const Output sparse_shape = c.input(2);
  const Output missing =
      ExpandDims(c, c.Op("Sub", {SizeOf(c, sparse_shape), SizeOf(c, dense_shape)}), 0);
  const Output aligned = Concat(c, {Filled(c, missing, DType::kInt64, 1), dense_shape});
  const Output indices = c.Op("FloorDiv", {c.input(0), c.Op("FloorDiv", {sparse_shape, aligned})});
  return c.Op("Slice", {indices, Concat(c, {c.Ints({0}), missing}), c.Ints({-1, -1})});
}

template <bool kDivides>
void CwiseGradient(GradientContext& c) {
  const Output dense_shape = CastTo(c, ShapeOf(c, c.input(3)), DType::kInt64);
  const Output indices = DenseIndices(c, dense_shape);
  const Term x = InputTerm(c, 1);
  const Term y = Conjugate({c, c.Op("GatherNd", {c.input(3), indices})});
  const Term dz = GradTerm(c);
  c.set(1, (kDivides ? dz / y : dz * y).value());
  const Term dy = dz * (kDivides ? -Conjugate(x) / Call("Square", {y}) : Conjugate(x));
  c.set(3, c.Op("SparseTensorDenseAdd", {indices, dy, dense_shape, ZerosLike(c, c.input(3))}));
}

// The union of the indices of two operands, and then vectors of that length.
void UnionShape(ShapeContext& c) {
  const int64_t rank = MergeDims(CheckInput(c, 0).rank, CheckInput(c, 3).rank);
  c.set_output(0, {kUnknownDim, rank});
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, {kUnknownDim});
}

Node* Align(const ExpansionContext& c) {
  return c.AddNode("_SparseAlign",
                   {c.input(0), c.input(1), c.input(2), c.input(3), c.input(4), c.input(5)});
}

void ExpandExtreme(ExpansionContext& c, std::string_view op) {
  Node* aligned = Align(c);
  c.set(0, aligned->output(0));
  c.set(1, c.Op(op, {aligned->output(1), aligned->output(2)}));
}

void AddShape(ShapeContext& c) {
  UnionShape(c);
  c.input(6).WithRank(0);
  c.set_output(2, c.input(2).Merge(c.input(5)).WithRank(1));
}

// The threshold applies only where both operands have an element.
void ExpandAdd(ExpansionContext& c) {
  Node* aligned = Align(c);
  const Output sums = c.Op("Add", {aligned->output(1), aligned->output(2)});
  const Output threshold = c.input(6);
  const Output sizes =
      kComplexTypes.contains(sums.dtype())
          ? c.Op("ComplexAbs", {CastTo(c, sums, DType::kComplex128)}, {{"Tout", DType::kFloat64}})
          : c.Op("Abs", {CastTo(c, sums, DType::kFloat64)});
  const Output is_small = c.Op("Less", {sizes, CastTo(c, threshold, DType::kFloat64)});
  const Output is_dropped = c.Op("LogicalAnd", {aligned->output(3), is_small});
  const Output kept = c.Op("Where", {c.Op("LogicalNot", {is_dropped})});
  c.set(0, c.Op("GatherNd", {aligned->output(0), kept}));
  c.set(1, c.Op("GatherNd", {sums, kept}));
  c.set(2, c.input(2));
}

void AddGradient(GradientContext& c) {
  Node* gradients = c.AddNode("SparseAddGrad", {c.grad(1), c.input(0), c.input(3), c.output(0)});
  c.set(1, gradients->output(0));
  c.set(4, gradients->output(1));
}

void AddGradShape(ShapeContext& c) {
  const Shape sum = c.input(3).Merge({c.input(0).WithRank(1).dim(0), kUnknownDim});
  for (int i = 0; i < 2; ++i) {
    c.set_output(i, {c.input(i + 1).Merge({kUnknownDim, sum.dim(1)}).dim(0)});
  }
}

void ExpandAddGrad(ExpansionContext& c) {
  for (int i = 0; i < 2; ++i) {
    c.set(i, c.Op("_SparseLookUp", {c.input(3), c.input(0), c.input(i + 1)}));
  }
}

OpDef& AddPair(OpRegistry& ops, std::string_view name, DTypeSet dtypes) {
  return AddInput(AddInput(ops.Add(name), "a_"), "b_").TypeAttr("T", dtypes).Infer(UnionShape);
}

OpDef& AddExtreme(OpRegistry& ops, std::string_view name) {
  return AddPair(ops, name, kRealTypes).Output("output_indices: int64").Output("output_values: T");
}

OpDef& AddCwise(OpRegistry& ops, std::string_view name) {
  return AddInput(ops.Add(name), "sp_")
      .Input("dense: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Infer(CwiseShape);
}

void DefineOps(OpRegistry& ops) {
  ops.Add("SparseTensorDenseMatMul")
      .Input("a_indices: Tindices")
      .Input("a_values: T")
      .Input("a_shape: int64", InputUse::kHost)
      .Input("b: T")
      .Output("product: T")
      .Attr("T: type")
      .Attr("Tindices: {int32, int64} = int64")
      .Attr("adjoint_a: bool = false")
      .Attr("adjoint_b: bool = false")
      .Infer(MatMulShape)
      .Gradient(MatMulGradient);
  ops.Add("SparseTensorDenseAdd")
      .Input("a_indices: Tindices")
      .Input("a_values: T")
      .Input("a_shape: Tindices", InputUse::kHost)
      .Input("b: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Attr("Tindices: {int32, int64}")
      .Infer(DenseAddShape)
      .Expand(ExpandDenseAdd)
      .Gradient(DenseAddGradient);
  AddCwise(ops, "SparseDenseCwiseAdd");
  AddCwise(ops, "SparseDenseCwiseMul").Gradient(CwiseGradient<false>);
  AddCwise(ops, "SparseDenseCwiseDiv").Gradient(CwiseGradient<true>);

  // Both operands at every index that either has, in order, and whether both have it.
  AddPair(ops, "_SparseAlign", kNumberTypes)
      .Output("indices: int64")
      .Output("a: T")
      .Output("b: T")
      .Output("is_shared: bool");
  AddExtreme(ops, "SparseSparseMaximum").Expand([](ExpansionContext& c) {
    ExpandExtreme(c, "Maximum");
  });
  AddExtreme(ops, "SparseSparseMinimum").Expand([](ExpansionContext& c) {
    ExpandExtreme(c, "Minimum");
  });
  AddOutput(AddPair(ops, "SparseAdd", kNumberTypes), "sum_")
      .Input("thresh: Treal")
      .TypeAttr("Treal", kRealTypes)
      .Infer(AddShape)
      .Expand(ExpandAdd)
      .Gradient(AddGradient);
  ops.Add("SparseAddGrad")
      .Input("backprop_val_grad: T")
      .Input("a_indices: int64")
      .Input("b_indices: int64")
      .Input("sum_indices: int64")
      .Output("a_val_grad: T")
      .Output("b_val_grad: T")
      .TypeAttr("T", kNumberTypes)
      .Infer(AddGradShape)
      .Expand(ExpandAddGrad)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::sparse
