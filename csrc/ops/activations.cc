// Activation functions, and the bias that comes before them.
#include <string_view>

#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

int ChannelAxis(const NodeInfo& node) {
  return node.attr("data_format").AsString() == "NCHW" ? 1 : -1;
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

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"Relu", "Relu6"}) Activation(ops, name).TypeAttr("T", kRealTypes);
  for (const char* name : {"Elu", "Selu", "Softplus", "Softsign"})
    Activation(ops, name).TypeAttr("T", kFloatTypes);
  Activation(ops, "LeakyRelu")
      .Attr("alpha: float = 0.2")
      .TypeAttr("T", kFloatTypes, DType::kFloat32);
  for (const char* name : {"ReluGrad", "Relu6Grad"})
    Backward(ops, name, "features: T").TypeAttr("T", kRealTypes);
  for (const char* name : {"EluGrad", "SeluGrad"})
    Backward(ops, name, "outputs: T").TypeAttr("T", kFloatTypes);
  for (const char* name : {"SoftplusGrad", "SoftsignGrad"})
    Backward(ops, name, "features: T").TypeAttr("T", kFloatTypes);
  Backward(ops, "LeakyReluGrad", "features: T")
      .Attr("alpha: float = 0.2")
      .TypeAttr("T", kFloatTypes, DType::kFloat32);

  ops.Add("BiasAdd")
      .Input("value: T")
      .Input("bias: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Is(Trait::kElementwise)
      .AlignOperands(AlignBias)
      .Infer(BiasAddShape);
  ops.Add("BiasAddGrad")
      .Input("out_backprop: T")
      .Output("output: T")
      .TypeAttr("T", kNumberTypes)
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Infer(BiasAddGradShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
