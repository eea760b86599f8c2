// Pooling over windows of random sizes, which shrinks images by any ratio (Graham, 2014).
#include <algorithm>
#include <string>
#include <vector>

#include "graph/idioms.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// The ratios that shrink the height and the width give the lengths of the two sequences too.
void FractionalPoolShape(ShapeContext& c) {
  const std::vector<float>& ratios = c.attr("pooling_ratio").AsFloats();
  if (ratios.size() != 4 || !std::ranges::all_of(ratios, [](float ratio) { return ratio >= 1; })) {
    throw InvalidArgument("pooling_ratio must be four numbers, none of them below 1");
  }
  Dims dims = c.input(0).WithRank(4).dims();
  for (const int axis : {1, 2}) {
    const int64_t size = dims[axis];
    if (size > 1 << 24) throw InvalidArgument("Size ", size, " is too large to divide exactly");
    if (size > 0) {
      dims[axis] = static_cast<int64_t>(static_cast<float>(size) / ratios[axis]);
    }
    if (dims[axis] == 0) throw InvalidArgument("The pooling ratio exceeds the size ", size);
    c.set_output(axis, {AddDims(dims[axis], 1)});
  }
  c.set_output(0, Shape(dims));
}

// Given that the sequences, which are the last two inputs, cut `images` into `pooled`.
void SetFractionalGradShape(ShapeContext& c, const Shape& images, const Shape& pooled) {
  pooled.Merge({images.WithRank(4).dim(0), kUnknownDim, kUnknownDim, images.dim(3)});
  c.input(c.num_inputs() - 2).Merge({AddDims(pooled.dim(1), 1)});
  c.input(c.num_inputs() - 1).Merge({AddDims(pooled.dim(2), 1)});
  c.set_output(0, images.WithRank(4));
}

void FractionalMaxGradShape(ShapeContext& c) {
  SetFractionalGradShape(c, c.input(0), c.input(1).Merge(c.input(2)));
}

void FractionalAvgGradShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  SetFractionalGradShape(c, c.input_as_shape(0), c.input(1));
}

void FractionalPoolGradient(GradientContext& c) {
  std::vector<Output> inputs = {c.input(0), c.output(0)};
  if (c.node()->type() == "FractionalAvgPool") inputs = {ShapeOf(c, c.input(0), DType::kInt64)};
  inputs.insert(inputs.end(), {c.grad(), c.output(1), c.output(2)});
  c.set(0, c.Op(c.node()->type() + "Grad", inputs, {{"overlapping", c.attr("overlapping")}}));
}

// Returns the gradient's op, which lacks its inputs.
OpDef& DefineFractionalPool(OpRegistry& ops, const std::string& name) {
  ops.Add(name)
      .Input("value: T")
      .Output("output: T")
      .Output("row_pooling_sequence: int64")
      .Output("col_pooling_sequence: int64")
      .Attr("pooling_ratio: list(float) >= 4")
      .Attr("pseudo_random: bool = false")
      .Attr("overlapping: bool = false")
      .Attr("deterministic: bool = false")
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .TypeAttr("T", kFloatTypes)
      .Is(Trait::kStateful)
      .Infer(FractionalPoolShape)
      .Gradient(FractionalPoolGradient);
  return ops.Add(name + "Grad")
      .Output("output: T")
      .Attr("overlapping: bool = false")
      .TypeAttr("T", kFloatTypes);
}

void DefineOps(OpRegistry& ops) {
  OpDef& max = DefineFractionalPool(ops, "FractionalMaxPool");
  max.Input("orig_input: T").Input("orig_output: T").Infer(FractionalMaxGradShape);
  OpDef& avg = DefineFractionalPool(ops, "FractionalAvgPool");
  avg.Input("orig_input_tensor_shape: int64", InputUse::kHost).Infer(FractionalAvgGradShape);
  for (OpDef* op : {&max, &avg}) {
    op->Input("out_backprop: T")
        .Input("row_pooling_sequence: int64")
        .Input("col_pooling_sequence: int64");
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
