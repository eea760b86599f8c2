// Staging areas: first-in, first-out buffers that their ops name by attributes, with no handle.
#include "ops/resources.h"

namespace headrace {
namespace {

// An area does not know the shapes of its elements.
void ElementShapes(ShapeContext&) {}
void PeekShapes(ShapeContext& c) { c.input(0).WithRank(0); }

OpDef& AddStagingOp(OpRegistry& ops, std::string_view name, ShapeFn shape) {
  return AddResourceOp(ops, name)
      .Attr("capacity: int >= 0 = 0")
      .Attr("memory_limit: int >= 0 = 0")
      .Attr("dtypes: list(type)")
      .Infer(shape);
}

void DefineOps(OpRegistry& ops) {
  AddStagingOp(ops, "Stage", ElementShapes).Input("values: dtypes").Is(Trait::kBlocking);
  AddStagingOp(ops, "Unstage", ElementShapes).Output("values: dtypes").Is(Trait::kBlocking);
  AddStagingOp(ops, "StagePeek", PeekShapes)
      .Input("index: int32")
      .Output("values: dtypes")
      .Is(Trait::kBlocking);
  AddStagingOp(ops, "StageSize", ScalarShapes).Output("size: int32");
  AddStagingOp(ops, "StageClear", ElementShapes);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
