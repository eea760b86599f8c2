// Matrix products.
#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "ops/math_types.h"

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

void DefineOps(OpRegistry& ops) {
  ops.Add("MatMul")
      .Input("a: T")
      .Input("b: T")
      .Output("product: T")
      .Attr("transpose_a: bool = false")
      .Attr("transpose_b: bool = false")
      .TypeAttr("T", kWideNumberTypes)
      .Infer(MatMulShape);
  ops.Add("BatchMatMulV2")
      .Input("x: T")
      .Input("y: T")
      .Output("output: T")
      .TypeAttr("T", kWideNumberTypes)
      .Attr("adj_x: bool = false")
      .Attr("adj_y: bool = false")
      .Infer(BatchMatMulShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
