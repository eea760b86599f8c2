// Normalizing the channels of images: by the statistics of a batch, or by their neighbours.
#include <string>
#include <string_view>
#include <vector>

#include "graph/autodiff.h"
#include "graph/expansion.h"
#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/array_support.h"
#include "ops/sliding_window.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// The images of input 0, given that inputs [first, last] have an element for each channel.
Shape MergeChannels(const ShapeContext& c, int first, int last) {
  const int axis = HasChannelsFirst(c.node()) ? 1 : 3;
  Shape images = c.input(0).WithRank(4);
  for (int i = first; i <= last; ++i) {
    images = images.WithDim(axis, MergeDims(images.dim(axis), c.input(i).WithRank(1).dim(0)));
  }
  return images;
}

// Output 0 is the images, and the `vectors` after it have an element for each channel.
void SetChannelOutputs(ShapeContext& c, const Shape& images, int vectors) {
  c.set_output(0, images);
  for (int i = 1; i <= vectors; ++i) {
    c.set_output(i, {images.dim(HasChannelsFirst(c.node()) ? 1 : 3)});
  }
}

void BatchNormShape(ShapeContext& c) {
  SetChannelOutputs(c, MergeChannels(c, 1, c.attr("is_training").AsBool() ? 2 : 4), 4);
  if (c.num_outputs() > 5) c.set_output(5, {});
}

void BatchNormGradShape(ShapeContext& c) {
  const Shape images = MergeChannels(c, 2, 4).Merge(c.input(1));
  SetChannelOutputs(c, images, 4);
  if (!c.attr("is_training").AsBool()) return;
  c.set_output(3, {0});
  c.set_output(4, {0});
}

// Only y is differentiated, and the statistics of inference count as constants.
void BatchNormGradient(GradientContext& c) {
  const NodeInfo& node = *c.node()->info();
  const bool is_training = c.attr("is_training").AsBool();
  const bool transposes = !is_training && HasChannelsFirst(node);
  const auto permuted = [&](Output images, const Dims& order) {
    return transposes ? c.Op("Transpose", {images, c.Ints(order)}) : images;
  };
  const Output x = permuted(c.input(0), {0, 2, 3, 1});
  std::vector<Output> inputs = {permuted(c.grad(), {0, 2, 3, 1}), x, c.input(1)};
  for (const int i : {3, 4}) inputs.push_back(is_training ? c.output(i) : c.input(i));
  if (c.node()->num_outputs() > 5) inputs.push_back(c.output(5));
  Attrs attrs = CopyAttrs(node, {"epsilon", "is_training", "data_format"});
  if (transposes) attrs.Set("data_format", "NHWC");
  const std::string version = c.node()->type().substr(std::string_view("FusedBatchNorm").size());
  Node* backward = c.AddNode("FusedBatchNormGrad" + version, inputs, attrs);
  c.set(0, permuted(backward->output(0), {0, 3, 1, 2}));
  c.set(1, backward->output(1));
  c.set(2, backward->output(2));
  // Training takes empty statistics. TensorFlow gives them gradients, which an optimizer gates.
  for (const int i : {3, 4}) {
    if (is_training && c.input(i).shape().IsCompatibleWith({0})) c.set(i, backward->output(i));
  }
}

// Spells out what the kernel computes, and differentiates that.
void BatchNormGradGradient(GradientContext& c) {
  GradientRequest request;
  // Copies make these partial derivatives, though the inputs may depend on one another.
  for (int i = 0; i < 3; ++i) request.xs.push_back(c.Op("Identity", {c.input(i)}));
  const DType precise = BaseType(c.input(2).dtype());
  const bool channels_first = HasChannelsFirst(*c.node()->info());
  const Output axes = c.Ints(channels_first ? Dims{0, 2, 3} : Dims{0, 1, 2});
  const auto aligned = [&](Output vector) {
    return Term(c, channels_first ? array::Reshape(c, vector, {-1, 1, 1}) : vector);
  };
  const auto mean = [&](const Term& images) { return aligned(c.Op("Mean", {images, axes})); };

  const bool is_training = c.attr("is_training").AsBool();
  const Term dy(c, CastTo(c, request.xs[0], precise));
  const Term x(c, CastTo(c, request.xs[1], precise));
  const Term centered = x - (is_training ? mean(x) : aligned(c.input(3)));
  const Term variance = is_training ? mean(centered * centered) : aligned(c.input(4));
  const Term factor = Call("Rsqrt", {variance + c.attr("epsilon").AsFloat()});
  const Term normalized = centered * factor;
  const Term residue = is_training ? dy - mean(dy) - normalized * mean(dy * normalized) : dy;
  const Term dx = residue * (factor * aligned(request.xs[2]));

  request.ys = {CastTo(c, dx, c.input(0).dtype()), c.Op("Sum", {dy * normalized, axes}),
                c.Op("Sum", {dy, axes})};
  request.grad_ys = {c.raw_grad(0), c.raw_grad(1), c.raw_grad(2)};
  const std::vector<GradientValue> gradients = AddGradients(c, request);
  for (int i = 0; i < 3; ++i) c.set(i, gradients[i]);
}

void DefineBatchNorm(OpRegistry& ops, int version) {
  const std::string suffix = version == 1 ? "" : StrCat("V", version);
  const auto precise = [&](std::string_view name) {
    return StrCat(name, version == 1 ? ": T" : ": U");
  };
  const auto reserve = [&](int number) { return precise(StrCat("reserve_space_", number)); };
  const int reserves = version == 3 ? 3 : 2;

  OpDef& forward = ops.Add("FusedBatchNorm" + suffix).Input("x: T").Output("y: T");
  for (const char* name : {"scale", "offset", "mean", "variance"}) forward.Input(precise(name));
  forward.Output(precise("batch_mean")).Output(precise("batch_variance"));
  for (int i = 1; i <= reserves; ++i) forward.Output(reserve(i));
  forward.Infer(BatchNormShape).Gradient(BatchNormGradient);

  OpDef& backward = ops.Add("FusedBatchNormGrad" + suffix);
  backward.Input("y_backprop: T").Input("x: T").Input(precise("scale"));
  for (int i = 1; i <= reserves; ++i) backward.Input(reserve(i));
  backward.Output("x_backprop: T").Output(precise("scale_backprop"));
  backward.Output(precise("offset_backprop")).Output(reserve(reserves + 1));
  backward.Output(reserve(reserves + 2)).Infer(BatchNormGradShape).Gradient(BatchNormGradGradient);

  constexpr DTypeSet kPreciseTypes = {DType::kFloat32, DType::kFloat64};
  for (OpDef* op : {&forward, &backward}) {
    op->TypeAttr("T", version == 1 ? kPreciseTypes : kFloatTypes);
    if (version > 1) op->TypeAttr("U", kPreciseTypes);
    op->Attr("epsilon: float = 0.0001")
        .Attr("data_format: {'NHWC', 'NCHW'} = 'NHWC'")
        .Attr("is_training: bool = true");
  }
}

void GlobalNormShape(ShapeContext& c) { c.set_output(0, MergeChannels(c, 1, 4)); }

void GlobalNormGradShape(ShapeContext& c) {
  SetChannelOutputs(c, MergeChannels(c, 1, 3).Merge(c.input(4)), 4);
}

void ExpandGlobalNorm(ExpansionContext& c) {
  const auto input = [&](int i) { return Term(c, c.input(i)); };
  Term factor = Call("Rsqrt", {input(2) + c.attr("variance_epsilon").AsFloat()});
  if (c.attr("scale_after_normalization").AsBool()) factor = factor * input(4);
  c.set(0, (input(0) - input(1)) * factor + input(3));
}

void ExpandGlobalNormGrad(ExpansionContext& c) {
  const auto input = [&](int i) { return Term(c, c.input(i)); };
  const auto total = [&](const Term& x) { return Term(c, c.Op("Sum", {x, c.Ints({0, 1, 2})})); };
  const bool scales = c.attr("scale_after_normalization").AsBool();
  const Term dy = input(4);
  const Term inverse = Call("Rsqrt", {input(2) + c.attr("variance_epsilon").AsFloat()});
  const Term factor = scales ? inverse * input(3) : inverse;
  const Term moment = total(dy * (input(0) - input(1)));
  c.set(0, dy * factor);
  c.set(1, -total(dy) * factor);
  c.set(2, -0.5 * moment * factor * inverse * inverse);
  c.set(3, total(dy));
  c.set(4, scales ? moment * inverse : Call("ZerosLike", {inverse}));
}

void GlobalNormGradient(GradientContext& c) {
  Node* backward =
      c.AddNode("BatchNormWithGlobalNormalizationGrad",
                {c.input(0), c.input(1), c.input(2), c.input(4), c.grad()},
                CopyAttrs(*c.node()->info(), {"variance_epsilon", "scale_after_normalization"}));
  for (int i = 0; i < 5; ++i) c.set(i, backward->output(i));
}

OpDef& GlobalNorm(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("t: T")
      .Input("m: T")
      .Input("v: T")
      .TypeAttr("T", kFloatTypes)
      .Attr("variance_epsilon: float")
      .Attr("scale_after_normalization: bool");
}

void LrnShape(ShapeContext& c) {
  Shape images = Shape::UnknownOfRank(4);
  for (int i = 0; i < c.num_inputs(); ++i) images = images.Merge(c.input(i));
  c.set_output(0, images);
}

void LrnGradient(GradientContext& c) {
  c.set(0, c.Op("LRNGrad", {c.grad(), c.input(0), c.output()},
                CopyAttrs(*c.node()->info(), {"depth_radius", "bias", "alpha", "beta"})));
}

OpDef& Lrn(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Output("output: T")
      .Attr("depth_radius: int = 5")
      .Attr("bias: float = 1.0")
      .Attr("alpha: float = 1.0")
      .Attr("beta: float = 0.5")
      .TypeAttr("T", kFloatTypes, DType::kFloat32)
      .Infer(LrnShape);
}

void DefineOps(OpRegistry& ops) {
  for (const int version : {1, 2, 3}) DefineBatchNorm(ops, version);
  GlobalNorm(ops, "BatchNormWithGlobalNormalization")
      .Input("beta: T")
      .Input("gamma: T")
      .Output("result: T")
      .Infer(GlobalNormShape)
      .Expand(ExpandGlobalNorm)
      .Gradient(GlobalNormGradient);
  OpDef& backward = GlobalNorm(ops, "BatchNormWithGlobalNormalizationGrad");
  backward.Input("gamma: T").Input("backprop: T");
  for (const char* output : {"dx: T", "dm: T", "dv: T", "db: T", "dg: T"}) backward.Output(output);
  backward.Infer(GlobalNormGradShape).Expand(ExpandGlobalNormGrad);

  Lrn(ops, "LRN").Input("input: T").Gradient(LrnGradient);
  Lrn(ops, "LRNGrad").Input("input_grads: T").Input("input_image: T").Input("output_image: T");
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
