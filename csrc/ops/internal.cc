// The ops that only the compiler makes.
#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

void BranchShape(ShapeContext& c) {
  if (!c.input(0).IsCompatibleWith({})) {
    throw InvalidArgument("The predicate of a conditional must be a scalar, but has shape ",
                          c.input(0));
  }
  ScalarShapes(c);
}

void PredicateShape(ShapeContext& c) {
  if (!c.input(0).IsCompatibleWith({}))
    throw InvalidArgument("The condition of a loop must be a scalar, but has shape ", c.input(0));
  ScalarShapes(c);
}

void MergeShape(ShapeContext& c) {
  std::optional<Shape> shape;
  for (int i = 0; i < c.num_inputs() / 2; ++i) {
    if (c.input_dtype(i) != DType::kInvalid) shape = shape ? shape->Relax(c.input(i)) : c.input(i);
  }
  c.set_output(0, shape.value_or(Shape::Unknown()));
  c.set_output(1, {});
}

void DefineOps(OpRegistry& ops) {
  // A variable's value at this point of the run: absent if it has none.
  ops.Add("_Read")
      .Input("variable: T")
      .Output("value: T")
      .Attr("T: type")
      .Is(Trait::kViewWhenSameSize)
      .Infer(UnchangedShape);
  // Its inputs and outputs are those of its FusedGroup.
  ops.Add("_Fused");
  // Its inputs and outputs are the feeds and fetches of its RowGroup.
  ops.Add("_Rows");
  // Reads an element of the TensorArray that `rows` would be unstacked into.
  ops.Add("_Row")
      .Input("rows: T")
      .Input("index: int32")
      .Output("row: T")
      .Attr("T: type")
      .Infer([](ShapeContext& c) { c.set_output(0, c.input(0).Slice(1)); });

  ops.Add("_Send")
      .Input("tensor: T")
      .Attr("T: type")
      .Attr("channel: int")
      .Is(Trait::kStateful)
      .Is(Trait::kAcceptsAbsent);
  ops.Add("_Recv")
      .Output("tensor: tensor_type")
      .Attr("tensor_type: type")
      .Attr("channel: int")
      .Is(Trait::kBlocking);

  // Copies between the host's memory and a GPU's. An absent input gives an absent output.
  for (const char* name : {"_ToDevice", "_ToHost"}) {
    ops.Add(name)
        .Input("input: T")
        .Output("copy: T")
        .Attr("T: type")
        .Is(Trait::kAcceptsAbsent)
        .Infer([](ShapeContext& c) {
          if (c.input_dtype(0) != DType::kInvalid) UnchangedShape(c);
        });
  }
  // Throws what the kernels before it on its GPU have found.
  ops.Add("_CheckFaults").Is(Trait::kStateful);

  // The flags that guard the branches of conditionals. An absent flag is false.
  ops.Add("_Branch")
      .Input("predicate: bool")
      .Output("is_false: bool")
      .Output("is_true: bool")
      .Infer(BranchShape);
  for (const char* name : {"_AllOf", "_AnyOf"}) {
    ops.Add(name)
        .Input("flags: N * bool")
        .Output("flag: bool")
        .Attr("N: int")
        .Is(Trait::kAcceptsAbsent)
        .Infer(ScalarShapes);
  }
  // The first value whose flag is set.
  ops.Add("_Merge")
      .Input("values: N * T")
      .Input("flags: N * bool")
      .Output("value: T")
      .Output("index: int32")
      .Attr("T: type")
      .Attr("N: int")
      .Is(Trait::kAcceptsAbsent)
      .Infer(MergeShape);
  // Fails the run if a fetch is on a branch that was not taken.
  ops.Add("_RequireTaken").Input("flag: bool").Is(Trait::kStateful).Is(Trait::kAcceptsAbsent);

  // The executor runs the three markers of a loop itself: see Marker.
  ops.Add("_LoopBegin")
      .Input("initial: T")
      .Output("variables: T")
      .Attr("T: list(type) >= 0")
      .Is(Trait::kStateful);
  ops.Add("_LoopTest").Input("predicate: bool").Is(Trait::kStateful);
  ops.Add("_LoopEnd").Input("next: T").Attr("T: list(type) >= 0").Is(Trait::kStateful);
  ops.Add("_Predicate")
      .Input("input: bool")
      .Output("scalar: bool")
      .Is(Trait::kView)
      .Infer(PredicateShape);
  // Unlike Identity, it never shares its input's memory.
  ops.Add("_Copy").Input("input: T").Output("copy: T").Attr("T: type").Infer(UnchangedShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
