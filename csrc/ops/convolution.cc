// Convolutions, and their counterpart in the algebra of maxima and sums: morphological dilation.
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/sliding_window.h"

namespace headrace {
namespace {

// The three passes of a convolution. Each is linear in both of its operands, so that its gradients
// are the other two.
struct Passes {
  const char* forward;
  const char* to_input;
  const char* to_filter;
};

constexpr Passes kConv2D = {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"};
constexpr Passes kConv3D = {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"};
constexpr Passes kDepthwise = {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
                               "DepthwiseConv2dNativeBackpropFilter"};

void ConvolutionShape(ShapeContext& c) {
  c.set_output(0, ResolveConvolution(c.node(), c.input(0), c.input(1)).output_shape);
}

// TensorFlow accepts a backward pass whose operands do not fit until it runs, so the binder checks.
template <int kInput>
void ShapeFromSizes(ShapeContext& c) {
  c.input(kInput).WithRank(1);
  c.set_output(0, c.input_as_shape(kInput).WithRank(ImageRank(c.node())));
}

template <int kInput>
void ShapeLikeInput(ShapeContext& c) {
  c.set_output(0, c.input(kInput).WithRank(ImageRank(c.node())));
}

const Passes& PassesOf(const GradientContext& c) {
  const std::string& op = c.node()->type();
  return op.starts_with(kConv2D.forward)   ? kConv2D
         : op.starts_with(kConv3D.forward) ? kConv3D
                                           : kDepthwise;
}

Output AddPass(const GradientContext& c, std::string_view op, std::vector<Output> inputs) {
  return c.Op(op, std::move(inputs),
              CopyAttrs(*c.node()->info(), {"strides", "padding", "explicit_paddings", "dilations",
                                            "rates", "data_format", "use_cudnn_on_gpu"}));
}

void ForwardGradient(GradientContext& c) {
  const Passes& passes = PassesOf(c);
  const Output x = c.input(0);
  const Output filter = c.input(1);
  Node* both = &passes == &kConv2D ? c.AddNode("ShapeN", {x, filter}) : nullptr;
  const auto sizes = [&](int i) {
    return both != nullptr ? both->output(i) : ShapeOf(c, c.input(i));
  };
  c.set(0, AddPass(c, passes.to_input, {sizes(0), filter, c.grad()}));
  c.set(1, AddPass(c, passes.to_filter, {x, sizes(1), c.grad()}));
}

void ToInputGradient(GradientContext& c) {
  const Passes& passes = PassesOf(c);
  c.set(1, AddPass(c, passes.to_filter, {c.grad(), ShapeOf(c, c.input(1)), c.input(2)}));
  c.set(2, AddPass(c, passes.forward, {c.grad(), c.input(1)}));
}

void ToFilterGradient(GradientContext& c) {
  const Passes& passes = PassesOf(c);
  c.set(0, AddPass(c, passes.to_input, {ShapeOf(c, c.input(0)), c.grad(), c.input(2)}));
  c.set(2, AddPass(c, passes.forward, {c.input(0), c.grad()}));
}

void Attrs2D(OpDef& op) {
  op.Attr("strides: list(int)")
      .Attr("use_cudnn_on_gpu: bool = true")
      .Attr("padding: {'SAME', 'VALID', 'EXPLICIT'}")
      .Attr("explicit_paddings: list(int) = []")
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Attr("dilations: list(int) = [1, 1, 1, 1]");
}

void Attrs3D(OpDef& op) {
  op.Attr("strides: list(int) >= 5")
      .Attr("padding: {'SAME', 'VALID'}")
      .Attr("data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'")
      .Attr("dilations: list(int) = [1, 1, 1, 1, 1]");
}

void DepthwiseAttrs(OpDef& op) {
  op.Attr("strides: list(int)")
      .Attr("padding: {'SAME', 'VALID'}")
      .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
      .Attr("dilations: list(int) = [1, 1, 1, 1]");
}

void DefinePasses(OpRegistry& ops, const Passes& passes, void (*add_attrs)(OpDef&)) {
  const bool has_size_type = &passes == &kConv3D;
  OpDef& forward = ops.Add(passes.forward)
                       .Input("input: T")
                       .Input("filter: T")
                       .Infer(ConvolutionShape)
                       .Gradient(ForwardGradient);
  OpDef& to_input =
      ops.Add(passes.to_input)
          .Input(has_size_type ? "input_sizes: Tshape" : "input_sizes: int32", InputUse::kHost)
          .Input("filter: T")
          .Input("out_backprop: T")
          .Infer(ShapeFromSizes<0>)
          .Gradient(ToInputGradient);
  OpDef& to_filter = ops.Add(passes.to_filter)
                         .Input("input: T")
                         .Input("filter_sizes: int32", InputUse::kHost)
                         .Input("out_backprop: T")
                         .Infer(ShapeFromSizes<1>)
                         .Gradient(ToFilterGradient);
  for (OpDef* op : {&forward, &to_input, &to_filter}) {
    add_attrs(op->Output("output: T").TypeAttr("T", kFloatTypes));
  }
  if (has_size_type) to_input.TypeAttr("Tshape", kIndexTypes, DType::kInt32);
}

// The first versions take a tensor for its shape alone.
OpDef& OldConv3DBackprop(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: T")
      .Input("filter: T")
      .Input("out_backprop: T")
      .Output("output: T")
      .TypeAttr("T", kFloatTypes)
      .Attr("strides: list(int) >= 5")
      .Attr("padding: {'SAME', 'VALID'}")
      .Attr("dilations: list(int) = [1, 1, 1, 1, 1]");
}

Shape DilatedShape(const ShapeContext& c) {
  const Shape filter = c.input(1).WithRank(3);
  const SlidingWindow window = FilterWindow(c.node(), c.input(0), filter);
  return window.OutputShape(MergeDims(window.channels, filter.dim(2)));
}

void DilationShape(ShapeContext& c) { c.set_output(0, DilatedShape(c)); }

template <int kInput>
void DilationBackpropShape(ShapeContext& c) {
  DilatedShape(c).Merge(c.input(2));
  c.set_output(0, c.input(kInput));
}

void DilationGradient(GradientContext& c) {
  c.set(0, AddPass(c, "Dilation2DBackpropInput", {c.input(0), c.input(1), c.grad()}));
  c.set(1, AddPass(c, "Dilation2DBackpropFilter", {c.input(0), c.input(1), c.grad()}));
}

OpDef& Dilation(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: T")
      .Input("filter: T")
      .TypeAttr("T", kRealTypes)
      .Attr("strides: list(int) >= 4")
      .Attr("rates: list(int) >= 4")
      .Attr("padding: {'SAME', 'VALID'}");
}

void DefineOps(OpRegistry& ops) {
  DefinePasses(ops, kConv2D, Attrs2D);
  DefinePasses(ops, kConv3D, Attrs3D);
  DefinePasses(ops, kDepthwise, DepthwiseAttrs);
  OldConv3DBackprop(ops, "Conv3DBackpropInput").Infer(ShapeLikeInput<0>);
  OldConv3DBackprop(ops, "Conv3DBackpropFilter").Infer(ShapeLikeInput<1>);

  Dilation(ops, "Dilation2D").Output("output: T").Infer(DilationShape).Gradient(DilationGradient);
  Dilation(ops, "Dilation2DBackpropInput")
      .Input("out_backprop: T")
      .Output("in_backprop: T")
      .Infer(DilationBackpropShape<0>);
  Dilation(ops, "Dilation2DBackpropFilter")
      .Input("out_backprop: T")
      .Output("filter_backprop: T")
      .Infer(DilationBackpropShape<1>);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
