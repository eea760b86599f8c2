// Ops that call back into the program.
#include "ops/host_kernels.h"

namespace headrace {
namespace {

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"PyFunc", "PyFuncStateless"}) {
    AddHostOp(ops, name)
        .Input("input: Tin")
        .Output("output: Tout")
        .Attr("token: string")
        .Attr("Tin: list(type) >= 0")
        .Attr("Tout: list(type) >= 0")
        .NotDifferentiable();
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
