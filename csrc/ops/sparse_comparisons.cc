// Ops that take the last axis of each operand as a set or a sequence, and compare those that have
// the same place along the other axes.
#include <algorithm>

#include "ops/sparse_support.h"

namespace headrace::sparse {
namespace {

constexpr DTypeSet kSetTypes = kIntegerTypes | DTypeSet{DType::kString};

int64_t CheckSetRank(int64_t rank) {
  if (rank == 0 || rank == 1) throw InvalidArgument("Sets need two axes or more, not ", rank);
  return rank;
}

// The dense operands come first.
template <int kDense>
void SetOperationShape(ShapeContext& c) {
  int64_t rank = kUnknownDim;
  for (int i = 0; i < c.num_inputs(); i += i < kDense ? 1 : 3) {
    rank = MergeDims(rank, CheckSetRank(i < kDense ? c.input(i).rank() : CheckInput(c, i).rank));
  }
  if (kDense == 2) c.input(0).Slice(0, -1).Merge(c.input(1).Slice(0, -1));
  SetOutput(c, 0, {kUnknownDim, rank});
}

void EditDistanceShape(ShapeContext& c) {
  if (MergeDims(CheckInput(c, 0).rank, CheckInput(c, 3).rank) == 0) {
    throw InvalidArgument("A sequence needs an axis");
  }
  if (!c.input_ints(2) || !c.input_ints(5)) return;
  Dims sizes = c.input_as_shape(2).Slice(0, -1).dims();
  const Shape truth = c.input_as_shape(5);
  for (int i = 0; i < std::ssize(sizes); ++i) sizes[i] = std::max(sizes[i], truth.dim(i));
  c.set_output(0, Shape(std::move(sizes)));
}

OpDef& AddSetOperation(OpRegistry& ops, std::string_view name) {
  return AddOutput(ops.Add(name), "result_")
      .Attr("set_operation: {'a-b', 'b-a', 'intersection', 'union'}")
      .Attr("validate_indices: bool = true")
      .TypeAttr("T", kSetTypes)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  AddSetOperation(ops, "DenseToDenseSetOperation")
      .Input("set1: T")
      .Input("set2: T")
      .Infer(SetOperationShape<2>);
  AddInput(AddSetOperation(ops, "DenseToSparseSetOperation").Input("set1: T"), "set2_")
      .Infer(SetOperationShape<1>);
  AddInput(AddInput(AddSetOperation(ops, "SparseToSparseSetOperation"), "set1_"), "set2_")
      .Infer(SetOperationShape<0>);
  AddInput(ops.Add("SetSize"), "set_")
      .Output("size: int32")
      .Attr("validate_indices: bool = true")
      .TypeAttr("T", kSetTypes)
      .Infer([](ShapeContext& c) { CheckSetRank(CheckInput(c, 0).rank); })
      .NotDifferentiable();
  AddInput(AddInput(ops.Add("EditDistance"), "hypothesis_", InputUse::kHost), "truth_",
           InputUse::kHost)
      .Output("output: float")
      .Attr("normalize: bool = true")
      .Attr("T: type")
      .Infer(EditDistanceShape)
      .NotDifferentiable();
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::sparse
