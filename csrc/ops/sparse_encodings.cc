// Ops that turn sparse tensors into strings or hashes, and back.
#include "ops/resources.h"
#include "ops/sparse_support.h"

namespace headrace::sparse {
namespace {

void SerializeShape(ShapeContext& c) {
  CheckInput(c, 0);
  c.set_output(0, {3});
}

void SerializeManyShape(ShapeContext& c) {
  const int64_t rank = CheckInput(c, 0).rank;
  if (rank == 0 || rank == 1) throw InvalidArgument("A batch needs two axes or more");
  c.set_output(0, {kUnknownDim, 3});
}

void DeserializeShape(ShapeContext& c) {
  MergeDims(c.input(0).WithRankAtLeast(1).dim(-1), 3);
  SetOutput(c, 0, {kUnknownDim, kUnknownDim});
}

void DeserializeManyShape(ShapeContext& c) {
  c.input(0).WithRank(2);
  DeserializeShape(c);
}

void AddToMapShape(ShapeContext& c) {
  CheckInput(c, 0);
  c.set_output(0, {});
}

void AddManyToMapShape(ShapeContext& c) {
  SerializeManyShape(c);
  c.set_output(0, {kUnknownDim});
}

void TakeFromMapShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  SetOutput(c, 0, {kUnknownDim, kUnknownDim});
}

void CrossShape(ShapeContext& c) {
  const int sparse = c.attr("N").AsInt();
  if (c.attr("sparse_types").list_size() != static_cast<size_t>(sparse) || c.num_inputs() == 0) {
    throw InvalidArgument("A cross needs an input, and values for each sparse one");
  }
  if (c.attr("hashed_output").AsBool() != (c.attr("out_type").AsType() == DType::kInt64)) {
    throw InvalidArgument("out_type must be int64 for hashes, and string otherwise");
  }
  for (int i = 0; i < sparse; ++i) {
    c.input(i).Merge({c.input(sparse + i).WithRank(1).dim(0), 2});
    c.input(2 * sparse + i).Merge({2});
  }
  for (int i = 3 * sparse; i < c.num_inputs(); ++i) c.input(i).WithRank(2);
  c.set_output(0, {kUnknownDim, 2});
  c.set_output(1, {kUnknownDim});
  c.set_output(2, {2});
}

OpDef& AddSerializer(OpRegistry& ops, std::string_view name) {
  return AddInput(ops.Add(name), "sparse_")
      .Output("serialized_sparse: out_type")
      .Attr("T: type")
      .Attr("out_type: {string, variant} = string");
}

OpDef& AsDeserializer(OpDef& op, std::string_view input) {
  return op.Input(input)
      .Output("sparse_indices: int64")
      .Output("sparse_values: dtype")
      .Output("sparse_shape: int64")
      .Attr("dtype: type");
}

void DefineOps(OpRegistry& ops) {
  AddSerializer(ops, "SerializeSparse").Infer(SerializeShape);
  AddSerializer(ops, "SerializeManySparse").Infer(SerializeManyShape);
  AsDeserializer(ops.Add("DeserializeSparse"), "serialized_sparse: Tserialized")
      .Attr("Tserialized: {string, variant} = string")
      .Infer(DeserializeShape);
  AsDeserializer(ops.Add("DeserializeManySparse"), "serialized_sparse: string")
      .Infer(DeserializeManyShape);
  AddInput(AddResourceOp(ops, "AddSparseToTensorsMap"), "sparse_")
      .Output("sparse_handle: int64")
      .Attr("T: type")
      .Infer(AddToMapShape);
  AddInput(AddResourceOp(ops, "AddManySparseToTensorsMap"), "sparse_")
      .Output("sparse_handles: int64")
      .Attr("T: type")
      .Infer(AddManyToMapShape);
  AsDeserializer(AddResourceOp(ops, "TakeManySparseFromTensorsMap"), "sparse_handles: int64")
      .Infer(TakeFromMapShape);
  ops.Add("SparseCross")
      .Input("indices: N * int64")
      .Input("values: sparse_types")
      .Input("shapes: N * int64")
      .Input("dense_inputs: dense_types")
      .Output("output_indices: int64")
      .Output("output_values: out_type")
      .Output("output_shape: int64")
      .Attr("N: int >= 0")
      .Attr("hashed_output: bool")
      .Attr("num_buckets: int >= 0")
      .Attr("hash_key: int")
      .Attr("sparse_types: list({int64, string}) >= 0")
      .Attr("dense_types: list({int64, string}) >= 0")
      .Attr("out_type: {int64, string}")
      .Attr("internal_type: {int64, string}")
      .Infer(CrossShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::sparse
