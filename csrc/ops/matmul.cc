// Matrix products, and the cross product.
#include <utility>

#include "graph/expansion.h"
#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/math_types.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// The product of the matrices on the last two axes.
Shape ProductShape(const Shape& a, bool transpose_a, const Shape& b, bool transpose_b) {
  MergeDims(a.dim(transpose_a ? -2 : -1), b.dim(transpose_b ? -1 : -2));
  return {a.dim(transpose_a ? -1 : -2), b.dim(transpose_b ? -2 : -1)};
}

void MatMulShape(ShapeContext& c) {
  c.set_output(0, ProductShape(c.input(0).WithRank(2), c.attr("transpose_a").AsBool(),
                               c.input(1).WithRank(2), c.attr("transpose_b").AsBool()));
}

void BatchMatMulV2Shape(ShapeContext& c) {
  const Shape x = c.input(0).WithRankAtLeast(2);
  const Shape y = c.input(1).WithRankAtLeast(2);
  const Shape product = ProductShape(x, c.attr("adj_x").AsBool(), y, c.attr("adj_y").AsBool());
  c.set_output(0, x.Slice(0, -2).Broadcast(y.Slice(0, -2)).Concat(product));
}

// This older op does not broadcast.
void BatchMatMulShape(ShapeContext& c) {
  BatchMatMulV2Shape(c);
  c.input(0).Slice(0, -2).Merge(c.input(1).Slice(0, -2));
}

void GivenShape(ShapeContext& c) { c.set_output(0, c.attr("shape").AsShape()); }

void CrossShape(ShapeContext& c) {
  const Shape vectors = c.input(0).Merge(c.input(1)).WithRankAtLeast(1);
  c.set_output(0, vectors.WithDim(-1, MergeDims(vectors.dim(-1), 3)));
}

// A matrix, or a batch of them, as one side of a product.
struct Factor {
  Term matrix;
  bool transposed = false;
  bool is_sparse = false;  // the hint of SparseMatMul

  Factor Transposed() const { return {matrix, !transposed, is_sparse}; }
};

using Multiply = Term (*)(const Factor& left, const Factor& right);

Term Product(const Factor& left, const Factor& right) {
  return Call("MatMul", {left.matrix, right.matrix},
              {{"transpose_a", left.transposed}, {"transpose_b", right.transposed}});
}

Term BatchProduct(const Factor& left, const Factor& right) {
  return Call("BatchMatMulV2", {left.matrix, right.matrix},
              {{"adj_x", left.transposed}, {"adj_y", right.transposed}});
}

Term SparseProduct(const Factor& left, const Factor& right) {
  const Builder& b = right.matrix.builder();
  const Term matrix =
      right.transposed ? Term(b, b.Op("Transpose", {right.matrix, b.Ints({1, 0})})) : right.matrix;
  if (!left.is_sparse && !right.is_sparse && left.matrix.dtype() == matrix.dtype()) {
    return Product(left, {matrix});
  }
  return Call("SparseMatMul", {left.matrix, matrix},
              {{"transpose_a", left.transposed},
               {"a_is_sparse", left.is_sparse},
               {"b_is_sparse", right.is_sparse}});
}

// The gradients of a and b in ab.
std::pair<Term, Term> ProductGradients(Multiply multiply, const Factor& a, const Factor& b,
                                       const Factor& grad) {
  return {a.transposed ? multiply(b, grad.Transposed()) : multiply(grad, b.Transposed()),
          b.transposed ? multiply(grad.Transposed(), a) : multiply(a.Transposed(), grad)};
}

void MatMulGradient(GradientContext& c) {
  const Factor a{Conjugate(InputTerm(c, 0)), c.attr("transpose_a").AsBool()};
  const Factor b{Conjugate(InputTerm(c, 1)), c.attr("transpose_b").AsBool()};
  const auto [da, db] = ProductGradients(Product, a, b, {GradTerm(c)});
  c.set(0, da);
  c.set(1, db);
}

void SparseMatMulGradient(GradientContext& c) {
  const Factor a{InputTerm(c, 0), c.attr("transpose_a").AsBool(), c.attr("a_is_sparse").AsBool()};
  const Factor b{InputTerm(c, 1), c.attr("transpose_b").AsBool(), c.attr("b_is_sparse").AsBool()};
  const Factor grad{GradTerm(c), false, c.raw_grad().values.node->type() == "ReluGrad"};
  const auto [da, db] = ProductGradients(SparseProduct, a, b, grad);
  c.set(0, CastTo(c, da, a.matrix.dtype()));
  c.set(1, CastTo(c, db, b.matrix.dtype()));
}

std::pair<Term, Term> BatchGradients(const GradientContext& c) {
  return ProductGradients(BatchProduct, {InputTerm(c, 0), c.attr("adj_x").AsBool()},
                          {InputTerm(c, 1), c.attr("adj_y").AsBool()}, {GradTerm(c)});
}

void BatchMatMulGradient(GradientContext& c) {
  const auto [dx, dy] = BatchGradients(c);
  c.set(0, dx);
  c.set(1, dy);
}

void BatchMatMulV2Gradient(GradientContext& c) {
  const auto [dx, dy] = BatchGradients(c);
  if (c.input(0).shape().is_known() && c.input(0).shape() == c.input(1).shape()) {
    c.set(0, dx);
    c.set(1, dy);
    return;
  }
  const Term x_shape(c, ShapeOf(c, c.input(0)));
  const Term y_shape(c, ShapeOf(c, c.input(1)));
  Node* axes =
      c.AddNode("BroadcastGradientArgs", {Subvector(x_shape, {}, -2), Subvector(y_shape, {}, -2)});
  c.set(0, SumToShape(dx, axes->output(0), x_shape));
  c.set(1, SumToShape(dy, axes->output(1), y_shape));
}

void CrossGradient(GradientContext& c) {
  c.set(0, c.Op("Cross", {c.input(1), c.grad()}));
  c.set(1, c.Op("Cross", {c.grad(), c.input(0)}));
}

// A dense product is quicker than one that looks for zeros.
void ExpandSparseMatMul(ExpansionContext& c) {
  const auto factor = [&](int i, const char* flag) {
    return Factor{{c, CastTo(c, c.input(i), DType::kFloat32)}, c.attr(flag).AsBool()};
  };
  c.set(0, Product(factor(0, "transpose_a"), factor(1, "transpose_b")));
}

void ExpandCross(ExpansionContext& c) {
  const DType dtype = c.input(0).dtype();
  const bool is_short = dtype == DType::kFloat16 || dtype == DType::kBFloat16;
  const auto rolled = [&](int i, const Dims& order) {
    const Output x = CastTo(c, c.input(i), is_short ? DType::kFloat32 : dtype);
    return Term(c, c.Op("GatherV2", {x, c.Ints(order), c.Int(-1)}));
  };
  const Term forward = rolled(0, {1, 2, 0}) * rolled(1, {2, 0, 1});
  const Term backward = rolled(0, {2, 0, 1}) * rolled(1, {1, 2, 0});
  c.set(0, CastTo(c, forward - backward, dtype));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("MatMul")
      .Input("a: T")
      .Input("b: T")
      .Output("product: T")
      .Attr("transpose_a: bool = false")
      .Attr("transpose_b: bool = false")
      .TypeAttr("T", kWideNumberTypes)
      .Infer(MatMulShape)
      .Gradient(MatMulGradient);
  // total + a * b, for a depth that is not zero. Only the compiler makes it.
  ops.Add("_AddMatMul")
      .Input("a: T")
      .Input("b: T")
      .Input("total: T")
      .Output("sum: T")
      .Attr("transpose_a: bool")
      .Attr("transpose_b: bool")
      .Attr("T: type")
      .Is(Trait::kAccumulates)
      .Infer(MatMulShape);
  // The stages of a ProductPile, which only the compiler makes.
  const auto stage = [&](const char* name) -> auto& {
    return ops.Add(name).Output("result: T").Attr("shape: shape").Attr("T: type").Infer(GivenShape);
  };
  stage("_StartPile").Input("total: T");
  stage("_PileProduct").Input("a: T").Input("b: T").Input("pile: T").Is(Trait::kAccumulates);
  stage("_FinishPile").Input("pile: T");
  ops.Add("BatchMatMulV2")
      .Input("x: T")
      .Input("y: T")
      .Output("output: T")
      .TypeAttr("T", kWideNumberTypes)
      .Attr("adj_x: bool = false")
      .Attr("adj_y: bool = false")
      .Infer(BatchMatMulV2Shape)
      .Gradient(BatchMatMulV2Gradient);
  ops.Add("BatchMatMul")
      .Input("x: T")
      .Input("y: T")
      .Output("output: T")
      .TypeAttr("T", kWideNumberTypes)
      .Attr("adj_x: bool = false")
      .Attr("adj_y: bool = false")
      .Infer(BatchMatMulShape)
      .Gradient(BatchMatMulGradient);
  ops.Add("SparseMatMul")
      .Input("a: Ta")
      .Input("b: Tb")
      .Output("product: float")
      .Attr("transpose_a: bool = false")
      .Attr("transpose_b: bool = false")
      .Attr("a_is_sparse: bool = false")
      .Attr("b_is_sparse: bool = false")
      .Attr("Ta: {float, bfloat16} = float")
      .Attr("Tb: {float, bfloat16} = float")
      .Infer(MatMulShape)
      .Expand(ExpandSparseMatMul)
      .Gradient(SparseMatMulGradient);
  ops.Add("Cross")
      .Input("a: T")
      .Input("b: T")
      .Output("product: T")
      .TypeAttr("T", kRealTypes)
      .Infer(CrossShape)
      .Expand(ExpandCross)
      .Gradient(CrossGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
