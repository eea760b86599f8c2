// Ops on whole files.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void FileShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.input(i).WithRank(0);
  ScalarShapes(c);
}

OpDef& AddFileOp(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Input("filename: string").Is(Trait::kStateful).Infer(FileShape);
}

void MatchingShape(ShapeContext& c) {
  c.input(0).WithRankAtMost(1);
  c.set_output(0, {kUnknownDim});
}

void DefineOps(OpRegistry& ops) {
  ops.Add("MatchingFiles")
      .Input("pattern: string")
      .Output("filenames: string")
      .Is(Trait::kStateful)
      .Infer(MatchingShape);
  AddFileOp(ops, "ReadFile").Output("contents: string");
  AddFileOp(ops, "WriteFile").Input("contents: string");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
