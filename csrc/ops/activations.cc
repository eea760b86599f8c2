// Activation functions, and the bias that comes before them.
#include <string_view>
#include <vector>

#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/terms.h"

namespace headrace {
namespace {

int ChannelAxis(const NodeInfo& node) {
  const AttrValue* format = node.attrs.Find("data_format");
  return format != nullptr && format->AsString() == "NCHW" ? 1 : -1;
}

void BiasAddShape(ShapeContext& c) {
  const Shape value = c.input(0).WithRankAtLeast(2);
  const int axis = ChannelAxis(c.node());
  c.set_output(0, value.WithDim(axis, MergeDims(value.dim(axis), c.input(1).WithRank(1).dim(0))));
}

Shape AlignBias(const NodeInfo& node, int index, const Shape& input, const Shape& output) {
  if (index == 0) return input;
  return Shape(Dims(output.dims().size(), 1)).WithDim(ChannelAxis(node), input.dim(0));
}

void BiasAddGradShape(ShapeContext& c) {
  c.set_output(0, {c.input(0).WithRankAtLeast(2).dim(ChannelAxis(c.node()))});
}

void BiasAddGradient(GradientContext& c) {
  c.set(0, c.raw_grad());
  c.set(1, c.Op("BiasAddGrad", {c.grad()}, {{"data_format", c.attr("data_format")}}));
}

void BiasAddV1Gradient(GradientContext& c) {
  c.set(0, c.raw_grad());
  c.set(1, c.Op("BiasAddGrad", {c.grad()}));
}

// Repeats the gradient along every axis but the channels'.
void BiasAddGradGradient(GradientContext& c) {
  const Term shape(c, ShapeOf(c, c.input(0)));
  const int axis = ChannelAxis(*c.node()->info());
  std::vector<Output> aligned = {OnesLike(c, Subvector(shape, {}, axis)), ShapeOf(c, c.grad())};
  std::vector<Output> multiples = {Subvector(shape, {}, axis), c.Ints({1})};
  if (axis > 0) {
    aligned.push_back(OnesLike(c, Subvector(shape, axis + 1, {})));
    multiples.push_back(Subvector(shape, axis + 1, {}));
  }
  aligned.push_back(c.Int(0));
  multiples.push_back(c.Int(0));
  const Output channels = c.Op("Reshape", {c.grad(), c.Op("ConcatV2", aligned)});
  c.set(0, c.Op("Tile", {channels, c.Op("ConcatV2", multiples)}));
}

// `op` with the current node's `alpha`, if it has one.
Term ApplySlope(const GradientContext& c, std::string_view op, const Term& kept) {
  Attrs attrs;
  if (const AttrValue* alpha = c.node()->attrs().Find("alpha")) attrs.Set("alpha", *alpha);
  return Call(op, {GradTerm(c), kept}, attrs);
}

// The gradient of an activation F is the op FGrad.
void GradientFromInput(GradientContext& c) {
  c.set(0, ApplySlope(c, c.node()->type() + "Grad", InputTerm(c, 0)));
}

void GradientFromOutput(GradientContext& c) {
  c.set(0, ApplySlope(c, c.node()->type() + "Grad", OutputTerm(c)));
}

void SoftplusGradient(GradientContext& c) {
  c.set(0, GradTerm(c) * Call("Sigmoid", {InputTerm(c, 0)}));
}

// FGrad is linear in its first input, and so is its own gradient there.
void SetLinearGradient(GradientContext& c) {
  c.set(0, ApplySlope(c, c.node()->type(), InputTerm(c, 1)));
}

void RectifierGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  c.set(1, ZerosOfShape(InputTerm(c, 1)));
}

void EluGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  const Term y = InputTerm(c, 1);
  c.set(1, Call("Select", {Call("Less", {y, y.Constant(0)}),
                           GradTerm(c) * InputTerm(c, 0),
                           {c, ZerosLike(c, y)}}));
}

void SoftplusGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  const Term x = InputTerm(c, 1);
  c.set(1, GradTerm(c) * InputTerm(c, 0) / (Call("Exp", {-x}) + 2 + Call("Exp", {x})));
}

void SoftsignGradGradient(GradientContext& c) {
  SetLinearGradient(c);
  const Term x = InputTerm(c, 1);
  c.set(1, -2 * GradTerm(c) * OutputTerm(c) * Call("Sign", {x}) / (Call("Abs", {x}) + 1));
}

OpDef& Activation(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("features: T")
      .Output("activations: T")
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape);
}

// `kept` is the tensor of the forward pass from which the op finds the slope.
OpDef& Backward(OpRegistry& ops, std::string_view name, std::string_view kept) {
  return ops.Add(name)
      .Input("gradients: T")
      .Input(kept)
      .Output("backprops: T")
      .Is(Trait::kElementwise)
      .Infer(MergedShape);
}

OpDef& AddBiasAdd(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("value: T")
      .Input("bias: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Is(Trait::kElementwise)
      .AlignOperands(AlignBias)
      .Infer(BiasAddShape);
}

void DefineOps(OpRegistry& ops) {
  Activation(ops, "Relu").TypeAttr("T", kRealTypes).Gradient(GradientFromOutput);
  Activation(ops, "Relu6").TypeAttr("T", kRealTypes).Gradient(GradientFromOutput);
  Activation(ops, "Elu").TypeAttr("T", kFloatTypes).Gradient(GradientFromOutput);
  Activation(ops, "Selu").TypeAttr("T", kFloatTypes).Gradient(GradientFromOutput);
  Activation(ops, "Softplus").TypeAttr("T", kFloatTypes).Gradient(SoftplusGradient);
  Activation(ops, "Softsign").TypeAttr("T", kFloatTypes).Gradient(GradientFromInput);
  Activation(ops, "LeakyRelu")
      .Attr("alpha: float = 0.2")
      .TypeAttr("T", kFloatTypes, DType::kFloat32)
      .Gradient(GradientFromInput);

  for (const char* name : {"ReluGrad", "Relu6Grad"}) {
    Backward(ops, name, "features: T").TypeAttr("T", kRealTypes).Gradient(RectifierGradGradient);
  }
  for (const char* name : {"EluGrad", "SeluGrad"}) {
    Backward(ops, name, "outputs: T").TypeAttr("T", kFloatTypes).Gradient(EluGradGradient);
  }
  Backward(ops, "SoftplusGrad", "features: T")
      .TypeAttr("T", kFloatTypes)
      .Gradient(SoftplusGradGradient);
  Backward(ops, "SoftsignGrad", "features: T")
      .TypeAttr("T", kFloatTypes)
      .Gradient(SoftsignGradGradient);
  Backward(ops, "LeakyReluGrad", "features: T")
      .Attr("alpha: float = 0.2")
      .TypeAttr("T", kFloatTypes, DType::kFloat32)
      .Gradient(RectifierGradGradient);

  AddBiasAdd(ops, "BiasAdd")
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Gradient(BiasAddGradient);
  AddBiasAdd(ops, "BiasAddV1").Gradient(BiasAddV1Gradient);
  ops.Add("BiasAddGrad")
      .Input("out_backprop: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Infer(BiasAddGradShape)
      .Gradient(BiasAddGradGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
