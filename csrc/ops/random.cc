// Ops that draw random numbers.
#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace {
namespace {

void SampleShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.set_output(0, c.input_as_shape(0));
}

void UniformIntShape(ShapeContext& c) {
  c.input(c.num_inputs() - 2).WithRank(0);
  c.input(c.num_inputs() - 1).WithRank(0);
  SampleShape(c);
}

// That many samples for each element of the parameter.
void ParameterShape(ShapeContext& c) {
  c.input(0).WithRank(1);
  c.set_output(0, c.input_as_shape(0).Concat(c.input(1)));
}

// A parameter has one value, or one for each row of the result.
void BoundedNormalShape(ShapeContext& c) {
  SampleShape(c);
  const int64_t rows = c.input_as_shape(0).WithRankAtLeast(1).dim(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    const int64_t count = c.input(i).WithRankAtMost(1).num_elements();
    if (count != 1) MergeDims(count, rows);
  }
}

void MultinomialShape(ShapeContext& c) {
  const Shape logits = c.input(0).WithRank(2);
  c.set_output(0, {logits.dim(0), array::SizeInput(c, 1, "The number of samples")});
}

template <ShapeFn kShape, int kSeed = 1>
void StatelessShape(ShapeContext& c) {
  c.input(kSeed).Merge({2});
  kShape(c);
}

// Implicit reparameterization (Figurnov et al., 2018): a sample moves so as to keep its quantile.
void GammaGradient(GradientContext& c) {
  const Output alpha = c.input(1);
  const Output rank = array::Element(c, ShapeOf(c, c.input(0)), 0);
  c.Op("Less", {rank, c.Int(1000)});  // tf.ones asks this of a size that is a tensor
  const Output ones = Filled(c, c.Op("Pack", {rank}), DType::kInt32, 1);
  const Output aligned = c.Op("Reshape", {alpha, array::Concat(c, {ones, ShapeOf(c, alpha)})});
  const Term slopes = GradTerm(c) * Call("RandomGammaGrad", {{c, aligned}, OutputTerm(c)});
  c.set(1, c.Op("Sum", {slopes, c.Op("Range", {c.Int(0), rank, c.Int(1)})}));
}

// With both seeds zero, each session draws seeds of its own.
OpDef& AddSampler(OpRegistry& ops, std::string_view name) {
  return ops.Add(name).Attr("seed: int = 0").Attr("seed2: int = 0").Is(Trait::kStateful);
}

// The attribute `shape_type` is the dtype of the first input, the shape.
OpDef& Shaped(OpDef& op, std::string_view shape_type = "T", DType fallback = DType::kInvalid) {
  return op.Input(StrCat("shape: ", shape_type), InputUse::kHost)
      .TypeAttr(shape_type, kIndexTypes, fallback);
}

OpDef& SeededByInput(OpDef& op) {
  return op.Input("seed: Tseed").TypeAttr("Tseed", kIndexTypes, DType::kInt64).NotDifferentiable();
}

OpDef& Categorical(OpDef& op) {
  return op.Input("logits: T")
      .Input("num_samples: int32", InputUse::kHost)
      .Output("output: output_dtype")
      .TypeAttr("T", kRealTypes)
      .TypeAttr("output_dtype", kIndexTypes, DType::kInt64)
      .NotDifferentiable();
}

void DefinePlainSamplers(OpRegistry& ops) {
  for (const char* name : {"RandomUniform", "RandomStandardNormal", "TruncatedNormal"}) {
    Shaped(AddSampler(ops, name))
        .Output("output: dtype")
        .TypeAttr("dtype", kFloatTypes)
        .Infer(SampleShape)
        .NotDifferentiable();
  }
  Shaped(AddSampler(ops, "RandomUniformInt"))
      .Input("minval: Tout")
      .Input("maxval: Tout")
      .Output("output: Tout")
      .TypeAttr("Tout", kIndexTypes)
      .Infer(UniformIntShape)
      .NotDifferentiable();
  Categorical(AddSampler(ops, "Multinomial")).Infer(MultinomialShape);
  AddSampler(ops, "RandomShuffle")
      .Input("value: T")
      .Output("output: T")
      .Attr("T: type")
      .Infer(UnchangedShape);
}

void DefineParameterizedSamplers(OpRegistry& ops) {
  constexpr DTypeSet kFloats = {DType::kFloat16, DType::kFloat32, DType::kFloat64};
  Shaped(AddSampler(ops, "RandomGamma"), "S")
      .Input("alpha: T")
      .Output("output: T")
      .TypeAttr("T", kFloats)
      .Infer(ParameterShape)
      .Gradient(GammaGradient);
  ops.Add("RandomGammaGrad")
      .Input("alpha: T")
      .Input("sample: T")
      .Output("output: T")
      .TypeAttr("T", kFloats)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape);
  Shaped(AddSampler(ops, "RandomPoisson"), "S")
      .Input("rate: dtype")
      .Output("output: dtype")
      .TypeAttr("dtype", kFloats)
      .Infer(ParameterShape);
  Shaped(AddSampler(ops, "RandomPoissonV2"), "S")
      .Input("rate: R")
      .Output("output: dtype")
      .TypeAttr("R", kFloats | kIndexTypes, DType::kFloat64)
      .TypeAttr("dtype", kFloats | kIndexTypes, DType::kInt64)
      .Infer(ParameterShape);
  Shaped(AddSampler(ops, "ParameterizedTruncatedNormal"))
      .Input("means: dtype")
      .Input("stdevs: dtype")
      .Input("minvals: dtype")
      .Input("maxvals: dtype")
      .Output("output: dtype")
      .TypeAttr("dtype", kFloatTypes)
      .Infer(BoundedNormalShape)
      .NotDifferentiable();
}

void DefineStatelessSamplers(OpRegistry& ops) {
  for (const char* name :
       {"StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"}) {
    SeededByInput(Shaped(ops.Add(name), "T", DType::kInt32))
        .Output("output: dtype")
        .TypeAttr("dtype", kFloatTypes, DType::kFloat32)
        .Infer(StatelessShape<SampleShape>);
  }
  SeededByInput(Shaped(ops.Add("StatelessRandomUniformInt")))
      .Input("minval: dtype")
      .Input("maxval: dtype")
      .Output("output: dtype")
      .TypeAttr("dtype", kIndexTypes)
      .Infer(StatelessShape<UniformIntShape>);
  SeededByInput(Categorical(ops.Add("StatelessMultinomial")))
      .Infer(StatelessShape<MultinomialShape, 2>);
}

void DefineOps(OpRegistry& ops) {
  DefinePlainSamplers(ops);
  DefineParameterizedSamplers(ops);
  DefineStatelessSamplers(ops);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
