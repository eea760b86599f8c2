// Ops that write to a new tensor at indices which are themselves data.
#include <algorithm>

#include "ops/array_support.h"

namespace headrace::array {
namespace {

constexpr std::string_view kIndexType = "Tindices: {int32, int64}";

void DynamicStitchShape(ShapeContext& c) {
  const int parts = c.num_inputs() / 2;
  Shape row = Shape::Unknown();
  int64_t rows = 0;
  for (int i = 0; i < parts; ++i) {
    row = row.Merge(ShapeAfter(c.input(parts + i), c.input(i)));
    if (rows == kUnknownDim) continue;
    const std::optional<Dims> indices = c.input_ints(i);
    if (!indices) rows = kUnknownDim;
    for (const int64_t index : indices.value_or(Dims())) {
      if (index < 0) throw InvalidArgument("Index ", index, " is negative");
      rows = std::max(rows, index + 1);
    }
  }
  c.set_output(0, Shape{rows}.Concat(row));
}

void DynamicStitchGradient(GradientContext& c) {
  GradientValue gradient = c.raw_grad();
  if (gradient.is_sparse()) gradient.dense_shape = ShapeOf(c, c.output());
  const Output dense = ToDense(c, gradient);
  const int parts = c.num_inputs() / 2;
  for (int i = 0; i < parts; ++i) c.set(parts + i, Gather(c, dense, c.input(i)));
}

void ScatterNdShape(ShapeContext& c) {
  c.input(2).WithRank(1);
  const Shape result = c.input_as_shape(2);
  CheckUpdates(result, c.input(0), c.input(1));
  c.set_output(0, result);
}

void SparseToDenseShape(ShapeContext& c) {
  const Shape indices = c.input(0).WithRankAtMost(2);
  c.input(1).WithRank(1);
  c.input(3).WithRank(0);
  const Shape& values = c.input(2);
  if (values.WithRankAtMost(1).rank() == 1) {
    MergeDims(values.dim(0), indices.is_scalar() ? 1 : indices.dim(0));
  }
  if (indices.has_rank()) MergeDims(c.input(1).dim(0), indices.rank() == 2 ? indices.dim(1) : 1);
  c.set_output(0, c.input_as_shape(1));
}

void SparseToDenseGradient(GradientContext& c) {
  Output indices = c.input(0);
  if (indices.shape().has_rank() && indices.shape().rank() < 2) {
    indices = Reshape(c, indices, {-1, 1});
  }
  const Output gradient = c.grad();
  const Output listed = c.Op("GatherNd", {gradient, indices});
  const Output listed_sum = SumOfAll(c, listed);
  c.set(0, ZerosLike(c, c.input(0)));
  c.set(1, ZerosLike(c, c.input(1)));
  c.set(2, c.input(2).shape().is_scalar() ? listed_sum : listed);
  c.set(3, c.Op("Sub", {SumOfAll(c, gradient), listed_sum}));
}

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add(name)
        .Input("indices: N * int32")
        .Input("data: N * T")
        .Output("merged: T")
        .Attr("N: int >= 1")
        .Attr("T: type")
        .Infer(DynamicStitchShape)
        .Gradient(DynamicStitchGradient);
  }
  ops.Add("ScatterNd")
      .Input("indices: Tindices")
      .Input("updates: T")
      .Input("shape: Tindices", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Attr(kIndexType)
      .Infer(ScatterNdShape)
      .Gradient([](GradientContext& c) { c.set(1, c.Op("GatherNd", {c.grad(), c.input(0)})); });
  ops.Add("SparseToDense")
      .Input("sparse_indices: Tindices")
      .Input("output_shape: Tindices", InputUse::kHost)
      .Input("sparse_values: T")
      .Input("default_value: T")
      .Output("dense: T")
      .Attr("validate_indices: bool = true")
      .Attr("T: type")
      .Attr(kIndexType)
      .Infer(SparseToDenseShape)
      .Gradient(SparseToDenseGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::array
