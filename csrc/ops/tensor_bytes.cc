// Ops that see a tensor of any dtype as bytes.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void FingerprintShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  c.set_output(0, {c.input(0).WithRankAtLeast(1).dim(0), int64_t{sizeof(uint64_t)}});
}

void DefineOps(OpRegistry& ops) {
  ops.Add("SerializeTensor")
      .Input("tensor: T")
      .Output("serialized: string")
      .Attr("T: type")
      .Infer(ScalarShapes)
      .NotDifferentiable();
  ops.Add("ParseTensor")
      .Input("serialized: string")
      .Output("output: out_type")
      .Attr("out_type: type")
      .Infer([](ShapeContext& c) { c.input(0).WithRank(0); })
      .NotDifferentiable();
  ops.Add("Fingerprint")
      .Input("data: T")
      .Input("method: string")
      .Output("fingerprint: uint8")
      .Attr("T: type")
      .Infer(FingerprintShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
