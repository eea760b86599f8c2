// Conditionals in dataflow form. The compiler turns them into guarded steps, so they have no
// kernels.
#include "graph/gradient_context.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

void SwitchShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  for (const int i : {0, 1}) {
    c.set_output(i, c.input(0));
    c.set_output_contents(i, c.input_facts(0).contents);
  }
}

void MergeShape(ShapeContext& c) {
  Shape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) shape = shape.Relax(c.input(i));
  c.set_output(0, shape);
  c.set_output(1, {});
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Switch")
      .Input("data: T")
      .Input("pred: bool")
      .Output("output_false: T")
      .Output("output_true: T")
      .Attr("T: type")
      .Infer(SwitchShape);
  ops.Add("RefSwitch")
      .Input("data: Ref(T)")
      .Input("pred: bool")
      .Output("output_false: Ref(T)")
      .Output("output_true: Ref(T)")
      .Attr("T: type")
      .Infer(SwitchShape);
  ops.Add("Merge")
      .Input("inputs: N * T")
      .Output("output: T")
      .Output("value_index: int32")
      .Attr("T: type")
      .Attr("N: int >= 1")
      .Infer(MergeShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
