// Saving tensors to checkpoints, and restoring them.
#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "io/tensor_slice.h"

namespace headrace {
namespace {

// A path, and then `num_lists` lists that have a string for each of `count` tensors.
void CheckLists(const ShapeContext& c, int num_lists, int count) {
  c.input(0).WithRank(0);
  for (int i = 1; i <= num_lists; ++i) c.input(i).Merge({count});
}

template <int kNumLists>
void SaveShape(ShapeContext& c) {
  CheckLists(c, kNumLists, c.num_inputs() - 1 - kNumLists);
}

void SetSliceShapes(ShapeContext& c) {
  const Tensor* slices = c.input_value(2);
  for (int i = 0; slices != nullptr && i < c.num_outputs(); ++i) {
    if (const auto slice = TensorSlice::Parse(slices->data<std::string>()[i]))
      c.set_output(i, slice->shape());
  }
}

void RestoreShape(ShapeContext& c) {
  CheckLists(c, 2, c.num_outputs());
  SetSliceShapes(c);
}

void PrepareRestoreShape(ShapeContext& c) { CheckLists(c, 2, c.num_outputs()); }

void CheckScalars(const ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
}

void RestoreOneShape(ShapeContext& c) {
  CheckScalars(c);
  if (c.num_inputs() > 2) SetSliceShapes(c);
}

void NameShape(ShapeContext& c) {
  CheckScalars(c);
  ScalarShapes(c);
}

void MergeShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.input(1).WithRank(0);
}

OpDef& AddCheckpointOp(OpRegistry& ops, std::string_view name, ShapeFn shape,
                       std::initializer_list<std::string_view> strings) {
  OpDef& op = ops.Add(name).Is(Trait::kStateful).Infer(shape).NotDifferentiable();
  for (const std::string_view input : strings) op.Input(StrCat(input, ": string"));
  return op;
}

void DefineV1Ops(OpRegistry& ops) {
  AddCheckpointOp(ops, "Save", SaveShape<1>, {"filename", "tensor_names"})
      .Input("data: T")
      .Attr("T: list(type) >= 1");
  AddCheckpointOp(ops, "SaveSlices", SaveShape<2>,
                  {"filename", "tensor_names", "shapes_and_slices"})
      .Input("data: T")
      .Attr("T: list(type) >= 1");
  for (const bool slices : {false, true}) {
    OpDef& op = AddCheckpointOp(ops, slices ? "RestoreSlice" : "Restore", RestoreOneShape,
                                {"file_pattern", "tensor_name"});
    if (slices) op.Input("shape_and_slice: string");
    op.Output("tensor: dt").Attr("dt: type").Attr("preferred_shard: int = -1");
  }
}

void DefineOps(OpRegistry& ops) {
  DefineV1Ops(ops);
  AddCheckpointOp(ops, "SaveV2", SaveShape<2>, {"prefix", "tensor_names", "shape_and_slices"})
      .Input("tensors: dtypes")
      .Attr("dtypes: list(type) >= 1");
  AddCheckpointOp(ops, "RestoreV2", RestoreShape, {"prefix", "tensor_names", "shape_and_slices"})
      .Output("tensors: dtypes")
      .Attr("dtypes: list(type) >= 1");
  AddCheckpointOp(ops, "MergeV2Checkpoints", MergeShape,
                  {"checkpoint_prefixes", "destination_prefix"})
      .Attr("delete_old_dirs: bool = true");
  for (const bool is_one : {true, false}) {
    OpDef& op = ops.Add(is_one ? "ShardedFilename" : "ShardedFilespec").Input("basename: string");
    if (is_one) op.Input("shard: int32");
    op.Input("num_shards: int32").Output("filename: string").Infer(NameShape).NotDifferentiable();
  }

  // What RestoreInPlace makes of a RestoreV2 and of the assignments that follow it.
  AddCheckpointOp(ops, "_PrepareRestore", PrepareRestoreShape, {});
  AddCheckpointOp(ops, "_FinishRestore", [](ShapeContext& /*c*/) {}, {});
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
