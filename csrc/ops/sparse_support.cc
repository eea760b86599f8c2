#include "ops/sparse_support.h"

namespace headrace::sparse {

OpDef& AddInput(OpDef& op, std::string_view prefix, InputUse shape_use) {
  return op.Input(StrCat(prefix, "indices: int64"))
      .Input(StrCat(prefix, "values: T"))
      .Input(StrCat(prefix, "shape: int64"), shape_use);
}

OpDef& AddOutput(OpDef& op, std::string_view prefix) {
  return op.Output(StrCat(prefix, "indices: int64"))
      .Output(StrCat(prefix, "values: T"))
      .Output(StrCat(prefix, "shape: int64"));
}

Sizes CheckInput(ShapeContext& c, int first) {
  const Shape indices = c.input(first).WithRank(2);
  return {MergeDims(indices.dim(0), c.input(first + 1).WithRank(1).dim(0)),
          MergeDims(indices.dim(1), c.input(first + 2).WithRank(1).dim(0))};
}

void SetOutput(ShapeContext& c, int first, Sizes sizes) {
  c.set_output(first, {sizes.count, sizes.rank});
  c.set_output(first + 1, {sizes.count});
  c.set_output(first + 2, {sizes.rank});
}

}  // namespace headrace::sparse
