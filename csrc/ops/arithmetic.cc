// Elementwise arithmetic on two or more operands.
#include <string_view>

#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "ops/math_types.h"

namespace headrace {
namespace {

OpDef& Binary(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Input("y: T")
      .Output("z: T")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape);
}

void DefineOps(OpRegistry& ops) {
  Binary(ops, "Add", kArithmeticTypes | DTypeSet{DType::kString});
  for (const char* name : {"AddV2", "Sub", "Mul", "Div", "RealDiv", "FloorDiv"})
    Binary(ops, name, kArithmeticTypes);
  Binary(ops, "DivNoNan", kInexactTypes);
  for (const char* name : {"FloorMod", "Maximum", "Minimum"}) Binary(ops, name, kWideRealTypes);
  for (const char* name : {"Pow", "SquaredDifference"}) Binary(ops, name, kWideNumberTypes);
  ops.Add("AddN")
      .Input("inputs: N * T")
      .Output("sum: T")
      .Attr("N: int >= 1")
      .TypeAttr("T", kNumberTypes)
      .Is(Trait::kElementwise)
      .Infer(MergedShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
