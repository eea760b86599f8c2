// Ops that draw random numbers.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void SampleShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.set_output(0, c.input_as_shape(0));
}

void UniformIntShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  c.input(2).WithRank(0);
  SampleShape(c);
}

// With both seeds zero, each session draws seeds of its own.
OpDef& AddSampler(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("shape: T", InputUse::kHost)
      .Attr("seed: int = 0")
      .Attr("seed2: int = 0")
      .Is(Trait::kStateful)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"RandomUniform", "RandomStandardNormal", "TruncatedNormal"}) {
    AddSampler(ops, name)
        .Output("output: dtype")
        .TypeAttr("dtype", kFloatTypes)
        .TypeAttr("T", kIndexTypes)
        .Infer(SampleShape);
  }
  AddSampler(ops, "RandomUniformInt")
      .Input("minval: Tout")
      .Input("maxval: Tout")
      .Output("output: Tout")
      .TypeAttr("Tout", kIndexTypes)
      .TypeAttr("T", kIndexTypes)
      .Infer(UniformIntShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
