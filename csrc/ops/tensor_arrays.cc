// Arrays of tensors that last for a run at most. Each op that changes one gives a new `flow`, a
// scalar whose only purpose is to order the ops, and to lead gradients through them.
#include <string>

#include "graph/control_flow.h"
#include "graph/gradient_context.h"
#include "graph/op_registry.h"

namespace headrace {
namespace {

// Checks the handle and the flow, which are the first input and that at `flow`.
void CheckArray(const ShapeContext& c, int flow) {
  c.input(0).Merge({2});
  c.input(flow).WithRank(0);
}

Shape ElementShape(const ShapeContext& c, const Shape& fallback = Shape::Unknown()) {
  const std::vector<TensorType>& contents = c.input_facts(0).contents;
  return contents.empty() ? fallback : contents[0].shape;
}

void ArrayShape(ShapeContext& c) {
  c.input(0).WithRank(0);
  ScalarShapes(c);
  c.set_output(0, {2});
  const Shape& element = c.attr("element_shape").AsShape();
  const AttrValue* identical = c.node().attrs.Find("identical_element_shapes");
  if (element.is_known() || (identical != nullptr && identical->AsBool()))
    c.set_output_contents(0, {{c.attr("dtype").AsType(), element}});
}

void GradShape(ShapeContext& c) {
  CheckArray(c, 1);
  ScalarShapes(c);
  c.set_output(0, {2});
  const Shape leading = c.num_inputs() > 2 ? c.input_as_shape(2) : Shape();
  std::vector<TensorType> contents = c.input_facts(0).contents;
  for (TensorType& element : contents) element.shape = leading.Concat(element.shape);
  c.set_output_contents(0, std::move(contents));
}

void WriteShape(ShapeContext& c) {
  CheckArray(c, 3);
  c.input(1).WithRank(0);
  ElementShape(c).Merge(c.input(2));
  ScalarShapes(c);
}

void ReadShape(ShapeContext& c) {
  CheckArray(c, 2);
  c.input(1).WithRank(0);
  c.set_output(0, ElementShape(c));
}

void GatherShape(ShapeContext& c) {
  CheckArray(c, 2);
  c.set_output(0,
               c.input(1).WithRank(1).Concat(ElementShape(c, c.attr("element_shape").AsShape())));
}

void ScatterShape(ShapeContext& c) {
  CheckArray(c, 3);
  c.input(1).WithRank(1).Merge({c.input(2).WithRankAtLeast(1).dim(0)});
  ElementShape(c).Merge(c.input(2).Slice(1));
  ScalarShapes(c);
}

void ConcatShape(ShapeContext& c) {
  CheckArray(c, 1);
  c.set_output(1, {kUnknownDim});
}

void SplitShape(ShapeContext& c) {
  CheckArray(c, 3);
  c.input(1).WithRankAtLeast(1);
  c.input(2).WithRank(1);
  ScalarShapes(c);
}

void SizeShape(ShapeContext& c) {
  CheckArray(c, 1);
  ScalarShapes(c);
}

void CloseShape(ShapeContext& c) { c.input(0).Merge({2}); }

// The name scope of the whole differentiation. Each one adds up its gradients in arrays of its own.
std::string SourceOf(const GradientContext& g) {
  const std::string& prefix = g.scope().prefix;
  const size_t end = prefix.rfind(StrCat('/', g.node()->name(), "_grad"));
  return prefix.substr(0, end != std::string::npos ? end : prefix.find('/'));
}

// The array that holds the gradients of the elements of a node's array.
class GradientArray {
 public:
  GradientArray(const GradientContext& g, Output flow)
      : g_(g), version_(g.node()->type().substr(g.node()->type().size() - 2)) {
    const Builder b = Beside(g.Scoped("TensorArrayGrad"), g.input(0).node);
    handle_ = b.Op("TensorArrayGrad" + version_, {g.input(0), flow}, {{"source", SourceOf(g)}});
    flow_ = b.After({handle_.node}).Op("Identity", {flow}, {}, "gradient_flow");
  }

  Output Store(const std::string& op, Output first, Output second) const {
    return g_.Scoped(op).Op(op + version_, {handle_, first, second, flow_});
  }
  Output Load(const std::string& op, std::vector<Output> inputs) const {
    inputs.insert(inputs.begin(), handle_);
    inputs.push_back(flow_);
    return g_.Op(op + version_, std::move(inputs), {{"dtype", g_.attr("T")}});
  }

 private:
  const GradientContext& g_;
  std::string version_;
  Output handle_;
  Output flow_;
};

void ReadGradient(GradientContext& g) {
  g.set(2, GradientArray(g, g.input(2)).Store("TensorArrayWrite", g.input(1), g.grad()));
}

void WriteGradient(GradientContext& g) {
  g.set(2, GradientArray(g, g.grad()).Load("TensorArrayRead", {g.input(1)}));
  g.set(3, g.raw_grad());
}

void GatherGradient(GradientContext& g) {
  g.set(2, GradientArray(g, g.input(2)).Store("TensorArrayScatter", g.input(1), g.grad()));
}

void ScatterGradient(GradientContext& g) {
  g.set(2, GradientArray(g, g.grad()).Load("TensorArrayGather", {g.input(1)}));
  g.set(3, g.raw_grad());
}

void ConcatGradient(GradientContext& g) {
  g.set(1, GradientArray(g, g.input(1)).Store("TensorArraySplit", g.grad(), g.output(1)));
}

void SplitGradient(GradientContext& g) {
  g.set(1, GradientArray(g, g.grad()).Load("TensorArrayConcat", {}));
  g.set(3, g.raw_grad());
}

// The ops on an array's elements, whose versions differ only in the type of the handle.
void DefineAccesses(OpRegistry& ops, std::string_view version, std::string_view handle) {
  const auto add = [&](std::string_view verb, ShapeFn shape) -> OpDef& {
    return ops.Add(StrCat("TensorArray", verb, version))
        .Input(handle)
        .Is(Trait::kStateful)
        .Infer(shape);
  };
  const auto add_store = [&](std::string_view verb, ShapeFn shape, std::string_view first,
                             std::string_view second) -> OpDef& {
    return add(verb, shape)
        .Input(first)
        .Input(second)
        .Input("flow_in: float")
        .Output("flow_out: float")
        .Attr("T: type");
  };
  add_store("Write", WriteShape, "index: int32", "value: T").Gradient(WriteGradient);
  add_store("Scatter", ScatterShape, "indices: int32", "value: T").Gradient(ScatterGradient);
  add_store("Split", SplitShape, "value: T", "lengths: int64").Gradient(SplitGradient);
  add("Read", ReadShape)
      .Input("index: int32")
      .Input("flow_in: float")
      .Output("value: dtype")
      .Attr("dtype: type")
      .Gradient(ReadGradient);
  add("Gather", GatherShape)
      .Input("indices: int32")
      .Input("flow_in: float")
      .Output("value: dtype")
      .Attr("dtype: type")
      .Attr("element_shape: shape = unknown")
      .Gradient(GatherGradient);
  add("Concat", ConcatShape)
      .Input("flow_in: float")
      .Output("value: dtype")
      .Output("lengths: int64")
      .Attr("dtype: type")
      .Attr("element_shape_except0: shape = unknown")
      .Gradient(ConcatGradient);
  add("Size", SizeShape).Input("flow_in: float").Output("size: int32").NotDifferentiable();
  add("Close", CloseShape).NotDifferentiable();
}

OpDef& AddArray(OpRegistry& ops, std::string_view name, std::string_view handle) {
  return ops.Add(name)
      .Input("size: int32")
      .Output(handle)
      .Attr("dtype: type")
      .Attr("element_shape: shape = unknown")
      .Attr("dynamic_size: bool = false")
      .Attr("clear_after_read: bool = true")
      .Attr("tensor_array_name: string = ''")
      .Is(Trait::kStateful)
      .Infer(ArrayShape)
      .NotDifferentiable();
}

OpDef& AddGrad(OpRegistry& ops, std::string_view name, std::string_view handle) {
  return ops.Add(name)
      .Input(handle)
      .Input("flow_in: float")
      .Output(StrCat("grad_", handle))
      .Attr("source: string")
      .Is(Trait::kStateful)
      .Infer(GradShape)
      .NotDifferentiable();
}

void DefineOps(OpRegistry& ops) {
  constexpr std::string_view kHandle = "handle: resource";
  AddArray(ops, "TensorArrayV3", kHandle)
      .Output("flow: float")
      .Attr("identical_element_shapes: bool = false");
  AddGrad(ops, "TensorArrayGradV3", kHandle).Output("flow_out: float");
  AddGrad(ops, "TensorArrayGradWithShape", kHandle)
      .Input("shape_to_prepend: int32", InputUse::kHost)
      .Output("flow_out: float");
  DefineAccesses(ops, "V3", kHandle);

  // The compiler runs these as their successors.
  constexpr std::string_view kOldHandle = "handle: string";
  AddArray(ops, "TensorArrayV2", kOldHandle);
  AddGrad(ops, "TensorArrayGradV2", kOldHandle);
  DefineAccesses(ops, "V2", kOldHandle);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
