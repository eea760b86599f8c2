// Ops that combine the stored elements of a sparse tensor along some axes. Each puts the elements
// in groups, and leaves the arithmetic to the segment ops.
#include "graph/expansion.h"
#include "ops/reductions.h"
#include "ops/sparse_support.h"
#include "ops/terms.h"

namespace headrace::sparse {
namespace {

using array::Element;
using array::Gather;

class Groups {
 public:
  Groups(const ExpansionContext& c, Output axes, bool keep_dims)
      : c_(c),
        node_(c.AddNode("_SparseGroups", {c.input(0), c.input(2), axes},
                        {{"keep_dims", keep_dims}})) {}

  Output indices() const { return node_->output(0); }
  Output shape() const { return node_->output(1); }
  // One value for each group, from one for each element; and back.
  Output Combine(std::string_view segment_op, Output values) const {
    return c_.Op(segment_op, {values, node_->output(2), Element(c_, ShapeOf(c_, indices()), 0)});
  }
  Term Spread(Output values) const { return {c_, Gather(c_, values, node_->output(2))}; }

 private:
  const ExpansionContext& c_;
  Node* node_;
};

void GroupsShape(ShapeContext& c) {
  c.set_output(0, Shape::UnknownOfRank(2));
  c.set_output(1, {kUnknownDim});
  c.set_output(2, {c.input(0).Merge({kUnknownDim, c.input(1).WithRank(1).dim(0)}).dim(0)});
}

// The other outputs, if there are any, are left unknown as in TensorFlow.
void ReduceShape(ShapeContext& c) {
  CheckInput(c, 0);
  c.input(3).WithRankAtMost(1);
  const std::optional<Dims> axes = c.input_ints(3);
  if (c.num_outputs() > 1 || !axes || !c.input_ints(2)) return;
  c.set_output(0, ReducedShape(c.input_as_shape(2), *axes, c.attr("keep_dims").AsBool()));
}

void ExpandReduce(ExpansionContext& c, std::string_view segment_op) {
  const Groups groups(c, c.input(3), c.attr("keep_dims").AsBool());
  const Output values = groups.Combine(segment_op, c.input(1));
  if (c.node().output_types.size() == 1) {
    return c.set(0, c.Op("ScatterNd", {groups.indices(), values, groups.shape()}));
  }
  c.set(0, groups.indices());
  c.set(1, values);
  c.set(2, groups.shape());
}

void ExpandSum(ExpansionContext& c) { ExpandReduce(c, "UnsortedSegmentSum"); }
void ExpandMax(ExpansionContext& c) { ExpandReduce(c, "UnsortedSegmentMax"); }

void SumGradient(GradientContext& c) {
  const Output kept = KeptShape(c, CastTo(c, c.input(2), DType::kInt32), c.input(3));
  const Output scale = c.Op("FloorDiv", {c.input(2), CastTo(c, kept, DType::kInt64)});
  c.set(1, c.Op("GatherNd",
                {c.Op("Reshape", {c.grad(), kept}), c.Op("FloorDiv", {c.input(0), scale})}));
}

void SoftmaxShape(ShapeContext& c) {
  const int64_t rank = CheckInput(c, 0).rank;
  if (rank == 0 || rank == 1) throw InvalidArgument("A sparse softmax needs two axes or more");
  c.set_output(0, c.input(1).WithRank(1));
}

void ExpandSoftmax(ExpansionContext& c) {
  const Groups rows(c, c.Int(-1), false);
  const Term logits(c, c.input(1));
  const Term powers =
      Call("Exp", {logits - rows.Spread(rows.Combine("UnsortedSegmentMax", logits))});
  c.set(0, powers / rows.Spread(rows.Combine("UnsortedSegmentSum", powers)));
}

void SoftmaxGradient(GradientContext& c) {
  const Output indices = c.input(0);
  const Output shape = c.input(2);
  const Output sums =
      c.Op("SparseReduceSum", {indices, OutputTerm(c) * GradTerm(c), shape, c.Ints({-1})},
           {{"keep_dims", true}});
  const Output centered =
      c.Op("SparseDenseCwiseAdd", {indices, c.grad(), shape, c.Op("Neg", {sums})});
  c.set(1, c.Op("Mul", {centered, c.output()}));
}

OpDef& AddReduction(OpRegistry& ops, std::string_view name, DTypeSet dtypes, InputUse use) {
  return AddInput(ops.Add(name), "input_", use)
      .Input("reduction_axes: int32", use)
      .Attr("keep_dims: bool = false")
      .TypeAttr("T", dtypes)
      .Infer(ReduceShape);
}

void DefineOps(OpRegistry& ops) {
  // The indices, in order, and the shape that are left by a reduction, and each element's group.
  ops.Add("_SparseGroups")
      .Input("indices: int64")
      .Input("shape: int64")
      .Input("axes: int32")
      .Output("group_indices: int64")
      .Output("group_shape: int64")
      .Output("groups: int64")
      .Attr("keep_dims: bool")
      .Infer(GroupsShape);
  AddReduction(ops, "SparseReduceSum", kNumberTypes, InputUse::kHost)
      .Output("output: T")
      .Expand(ExpandSum)
      .Gradient(SumGradient);
  AddReduction(ops, "SparseReduceMax", kRealTypes, InputUse::kHost)
      .Output("output: T")
      .Expand(ExpandMax);
  AddOutput(AddReduction(ops, "SparseReduceSumSparse", kNumberTypes, InputUse::kData), "output_")
      .Expand(ExpandSum);
  AddOutput(AddReduction(ops, "SparseReduceMaxSparse", kRealTypes, InputUse::kData), "output_")
      .Expand(ExpandMax);
  AddInput(ops.Add("SparseSoftmax"), "sp_")
      .Output("output: T")
      .Attr("T: {float, double}")
      .Infer(SoftmaxShape)
      .Expand(ExpandSoftmax)
      .Gradient(SoftmaxGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::sparse
