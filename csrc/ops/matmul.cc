// Matrix products.
#include <utility>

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

void BatchMatMulShape(ShapeContext& c) {
  const Shape x = c.input(0).WithRankAtLeast(2);
  const Shape y = c.input(1).WithRankAtLeast(2);
  const Shape product = ProductShape(x, c.attr("adj_x").AsBool(), y, c.attr("adj_y").AsBool());
  c.set_output(0, x.Slice(0, -2).Broadcast(y.Slice(0, -2)).Concat(product));
}

// A matrix, or a batch of them, as one side of a product.
struct Factor {
  Term matrix;
  bool transposed = false;

  Factor Transposed() const { return {matrix, !transposed}; }
};

// The gradients of a and b in ab, by an op that takes its flags in these two attributes.
std::pair<Term, Term> ProductGradients(const GradientContext& c, const Term& a_matrix,
                                       const char* a_flag, const Term& b_matrix,
                                       const char* b_flag) {
  const auto multiply = [&](const Factor& left, const Factor& right) {
    return Call(c.node()->type(), {left.matrix, right.matrix},
                {{a_flag, left.transposed}, {b_flag, right.transposed}});
  };
  const Factor a{a_matrix, c.attr(a_flag).AsBool()};
  const Factor b{b_matrix, c.attr(b_flag).AsBool()};
  const Factor grad{GradTerm(c)};
  return {a.transposed ? multiply(b, grad.Transposed()) : multiply(grad, b.Transposed()),
          b.transposed ? multiply(grad.Transposed(), a) : multiply(a.Transposed(), grad)};
}

void MatMulGradient(GradientContext& c) {
  const auto [da, db] = ProductGradients(c, Conjugate(InputTerm(c, 0)), "transpose_a",
                                         Conjugate(InputTerm(c, 1)), "transpose_b");
  c.set(0, da);
  c.set(1, db);
}

void BatchMatMulGradient(GradientContext& c) {
  const auto [dx, dy] = ProductGradients(c, InputTerm(c, 0), "adj_x", InputTerm(c, 1), "adj_y");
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
  ops.Add("BatchMatMulV2")
      .Input("x: T")
      .Input("y: T")
      .Output("output: T")
      .TypeAttr("T", kWideNumberTypes)
      .Attr("adj_x: bool = false")
      .Attr("adj_y: bool = false")
      .Infer(BatchMatMulShape)
      .Gradient(BatchMatMulGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
