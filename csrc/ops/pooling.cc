// Maxima and averages over windows.
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/sliding_window.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// V2 ops take the window's sizes and strides as their last two inputs.
bool HasWindowInputs(const NodeInfo& node) { return node.attrs.Find("ksize") == nullptr; }

std::optional<Dims> WindowList(ShapeContext& c, const char* attr, int from_end) {
  if (!HasWindowInputs(c.node())) return Dims(c.attr(attr).AsInts());
  c.input(c.num_inputs() - from_end).Merge({4});
  return c.input_ints(c.num_inputs() - from_end);
}

Shape PooledShape(ShapeContext& c, const Shape& images) {
  const std::optional<Dims> sizes = WindowList(c, "ksize", 2);
  const std::optional<Dims> strides = WindowList(c, "strides", 1);
  if (!sizes || !strides) return Shape::UnknownOfRank(images.WithRank(4).rank());
  const SlidingWindow window = ListedWindow(c.node(), images, *sizes, *strides);
  const int64_t merged = (*strides)[window.channels_first ? 1 : window.rank - 1];
  return window.OutputShape(window.channels == kUnknownDim ? kUnknownDim
                                                           : window.channels / merged);
}

void PoolShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, PooledShape(c, c.input(0)));
}

void AvgPoolGradShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  const Shape images = c.input_as_shape(0).WithRank(ImageRank(c.node()));
  PooledShape(c, images).Merge(c.input(1));
  c.set_output(0, images);
}

void MaxPoolGradShape(ShapeContext& c) {
  PooledShape(c, c.input(0)).Merge(c.input(1)).Merge(c.input(2));
  c.set_output(0, c.input(0).WithRank(ImageRank(c.node())));
}

void MaxPoolGradGradShape(ShapeContext& c) {
  c.set_output(0, PooledShape(c, c.input(0).Merge(c.input(2))).Merge(c.input(1)));
}

void GradGradWithArgmaxShape(ShapeContext& c) {
  c.set_output(0, PooledShape(c, c.input(0).Merge(c.input(1))).Merge(c.input(2)));
}

// Adds another op of the node's family, such as MaxPool3DGrad for "Grad", with the same window.
Output AddRelative(const GradientContext& c, std::string_view suffix, std::vector<Output> inputs) {
  const NodeInfo& node = *c.node()->info();
  const std::string op = StrCat(c.node()->type().substr(0, 7), ImageRank(node) == 5 ? "3D" : "",
                                suffix, HasWindowInputs(node) ? "V2" : "");
  if (HasWindowInputs(node)) {
    inputs.insert(inputs.end(), c.node()->inputs().end() - 2, c.node()->inputs().end());
  }
  return c.Op(
      op, std::move(inputs),
      CopyAttrs(node, {"ksize", "strides", "padding", "data_format", "include_batch_in_index"}));
}

void AvgPoolGradient(GradientContext& c) {
  c.set(0, AddRelative(c, "Grad", {ShapeOf(c, c.input(0)), c.grad()}));
}

void AvgPoolGradGradient(GradientContext& c) {
  c.set(0, c.Op("StopGradient", {c.input(0)}));
  c.set(1, AddRelative(c, "", {c.grad()}));
}

void MaxPoolGradient(GradientContext& c) {
  c.set(0, AddRelative(c, "Grad", {c.input(0), c.output(), c.grad()}));
}

void WithArgmaxGradient(GradientContext& c) {
  c.set(0, AddRelative(c, "GradWithArgmax", {c.input(0), c.grad(), c.output(1)}));
}

// Grad and GradGrad move their third input between the maxima and their places, in opposite ways.
void SetAdjoint(GradientContext& c, std::string_view suffix) {
  c.set(0, ZerosOfShape(InputTerm(c, 0)));
  c.set(1, ZerosOfShape(InputTerm(c, 1)));
  c.set(2, AddRelative(c, suffix, {c.input(0), c.input(1), c.grad()}));
}
void MaxPoolGradGradient(GradientContext& c) { SetAdjoint(c, "GradGrad"); }
void MaxPoolGradGradGradient(GradientContext& c) { SetAdjoint(c, "Grad"); }

// Ends the signature of an op whose other inputs have been declared.
void AddWindow(OpDef& op, DTypeSet dtypes, DType fallback = DType::kInvalid) {
  const bool is_3d = op.name().find("3D") != std::string::npos;
  if (op.name().ends_with("V2")) {
    op.Input("ksize: int32", InputUse::kHost).Input("strides: int32", InputUse::kHost);
  } else {
    op.Attr(is_3d ? "ksize: list(int) >= 5" : "ksize: list(int) >= 4")
        .Attr(is_3d ? "strides: list(int) >= 5" : "strides: list(int) >= 4");
  }
  op.Output("output: T").TypeAttr("T", dtypes, fallback).Attr("padding: {'SAME', 'VALID'}");
  if (op.name().ends_with("WithArgmax")) {
    op.Attr("include_batch_in_index: bool = false").TypeAttr("Targmax", kIndexTypes, DType::kInt64);
  } else {
    op.Attr(is_3d ? "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'"
                  : "data_format: {'NHWC', 'NCHW'} = 'NHWC'");
  }
}

void DefineAvgPool(OpRegistry& ops, const std::string& name, std::string_view input) {
  AddWindow(ops.Add(name).Input(input).Infer(PoolShape).Gradient(AvgPoolGradient), kFloatTypes);
  AddWindow(ops.Add(name + "Grad")
                .Input("orig_input_shape: int32", InputUse::kHost)
                .Input("grad: T")
                .Infer(AvgPoolGradShape)
                .Gradient(AvgPoolGradGradient),
            kFloatTypes);
}

void DefineMaxPool(OpRegistry& ops, const std::string& stem, const std::string& version) {
  const bool is_3d = stem == "MaxPool3D";
  AddWindow(ops.Add(stem + version).Input("input: T").Infer(PoolShape).Gradient(MaxPoolGradient),
            is_3d ? kFloatTypes : kRealTypes, is_3d ? DType::kInvalid : DType::kFloat32);
  OpDef& grad = ops.Add(stem + "Grad" + version);
  if (is_3d) {
    grad.Input("orig_input: TInput")
        .Input("orig_output: TInput")
        .TypeAttr("TInput", kFloatTypes, DType::kFloat32);
  } else {
    grad.Input("orig_input: T").Input("orig_output: T");
  }
  AddWindow(grad.Input("grad: T").Infer(MaxPoolGradShape).Gradient(MaxPoolGradGradient),
            kFloatTypes, DType::kFloat32);
  AddWindow(ops.Add(stem + "GradGrad" + version)
                .Input("orig_input: T")
                .Input("orig_output: T")
                .Input("grad: T")
                .Infer(MaxPoolGradGradShape)
                .Gradient(MaxPoolGradGradGradient),
            kFloatTypes);
}

void DefineOps(OpRegistry& ops) {
  DefineAvgPool(ops, "AvgPool", "value: T");
  DefineAvgPool(ops, "AvgPool3D", "input: T");
  DefineMaxPool(ops, "MaxPool", "");
  DefineMaxPool(ops, "MaxPool", "V2");
  DefineMaxPool(ops, "MaxPool3D", "");

  OpDef& with_argmax = ops.Add("MaxPoolWithArgmax").Input("input: T");
  AddWindow(with_argmax, kRealTypes);
  with_argmax.Output("argmax: Targmax").Infer(PoolShape).Gradient(WithArgmaxGradient);
  const auto backward = [&](std::string_view name, ShapeFn shape) {
    AddWindow(
        ops.Add(name).Input("input: T").Input("grad: T").Input("argmax: Targmax").Infer(shape),
        kFloatTypes);
  };
  backward("MaxPoolGradWithArgmax", MaxPoolGradShape);
  backward("MaxPoolGradGradWithArgmax", GradGradWithArgmaxShape);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
