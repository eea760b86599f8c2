// Ops that call back into the program.
#include "graph/op_registry.h"

namespace headrace {
namespace {

void DefineOps(OpRegistry& ops) {
  // PyFuncStateless is marked stateful too. Folding it would call the host under the graph's lock,
  // where waiting for a lock of the host's own, such as Python's, could deadlock.
  for (const char* name : {"PyFunc", "PyFuncStateless"}) {
    ops.Add(name)
        .Input("input: Tin")
        .Output("output: Tout")
        .Attr("token: string")
        .Attr("Tin: list(type) >= 0")
        .Attr("Tout: list(type) >= 0")
        .Is(Trait::kStateful)
        .NotDifferentiable();
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
