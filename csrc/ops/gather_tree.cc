// The last step of a beam search: tracing each beam back through its parents.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

// The ids are [time, batch, beam].
void GatherTreeShape(ShapeContext& c) {
  const Shape ids = c.input(0).WithRank(3).Merge(c.input(1));
  c.input(3).WithRank(0);
  c.set_output(0, ids.WithDim(1, MergeDims(ids.dim(1), c.input(2).WithRank(1).dim(0))));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("GatherTree")
      .Input("step_ids: T")
      .Input("parent_ids: T")
      .Input("max_sequence_lengths: int32")
      .Input("end_token: T")
      .Output("beams: T")
      .Attr("T: {int32}")
      .Infer(GatherTreeShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
