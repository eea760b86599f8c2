// Elementwise functions of one number.
#include <string_view>

#include "graph/op_registry.h"
#include "graph/shape_context.h"
#include "ops/math_types.h"

namespace headrace {
namespace {

OpDef& Unary(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Output("y: T")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape);
}

OpDef& Backward(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("y: T")
      .Input("dy: T")
      .Output("z: T")
      .TypeAttr("T", kInexactTypes)
      .Is(Trait::kElementwise)
      .Infer(MergedShape);
}

void DefineOps(OpRegistry& ops) {
  for (const char* name :
       {"Neg", "Sign", "Square", "Reciprocal", "Tan", "Asin", "Acos", "Atan", "Round"})
    Unary(ops, name, kWideNumberTypes);
  Unary(ops, "Abs", kFloatTypes | kSignedTypes);
  for (const char* name : {"Sqrt", "Rsqrt", "Exp", "Expm1", "Log", "Log1p", "Tanh", "Sigmoid",
                           "Sin", "Cos", "Sinh", "Cosh"})
    Unary(ops, name, kInexactTypes);
  for (const char* name : {"Erf", "Floor", "Ceil"}) Unary(ops, name, kFloatTypes);
  for (const char* name : {"TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad"})
    Backward(ops, name);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
