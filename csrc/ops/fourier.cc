// Discrete Fourier transforms over the last one, two or three axes. A transform of real numbers
// keeps the first half of the spectrum's last axis, since the rest mirrors it. It crops its input,
// or pads it with zeros, to the lengths that it is given.
#include <string>
#include <string_view>

#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// The name of a transform over that many axes: "IFFT", "IFFT2D"...
std::string Named(std::string_view stem, int axes) {
  return axes == 1 ? std::string(stem) : StrCat(stem, axes, "D");
}

int AxesOf(std::string_view op) { return op.ends_with('D') ? op[op.size() - 2] - '0' : 1; }

void ComplexShape(ShapeContext& c) {
  c.set_output(0, c.input(0).WithRankAtLeast(AxesOf(c.node().op->name())));
}

template <bool kInverse>
void RealShape(ShapeContext& c) {
  const int axes = AxesOf(c.node().op->name());
  c.input(1).Merge({axes});
  Shape sizes = c.input_as_shape(1).WithRank(axes);
  if (!kInverse && sizes.dim(-1) > 0) sizes = sizes.WithDim(-1, sizes.dim(-1) / 2 + 1);
  c.set_output(0, c.input(0).WithRankAtLeast(axes).Slice(0, -axes).Concat(sizes));
}

// The number of elements that one transform takes, from its lengths.
Term Volume(const Term& lengths, DType dtype) {
  const Builder& b = lengths.builder();
  return {b, CastTo(b, b.Op("Prod", {CastTo(b, lengths, DType::kInt64), b.Int(0)}), dtype)};
}

// Crops each axis of `x`, or pads it with zeros, to the size in `shape`.
Term Resized(const Term& x, const Term& shape) {
  const Builder& b = x.builder();
  const Term zeros(b, ZerosLike(b, shape));
  const Term missing = Call("Maximum", {shape - Term(b, ShapeOf(b, x)), zeros});
  const Term padded = Call("Pad", {x, Call("Pack", {zeros, missing}, {{"axis", 1}})});
  return Call("Slice", {padded, zeros, shape});
}

// The adjoint of a transform is its inverse, but for the factor that the inverse divides by.
template <bool kInverse>
void ComplexGradient(GradientContext& c) {
  const int axes = AxesOf(c.node()->type());
  const Term dx = Call(Named(kInverse ? "FFT" : "IFFT", axes), {GradTerm(c)});
  const Term volume = Volume(Subvector({c, ShapeOf(c, dx)}, -axes, {}), dx.dtype());
  c.set(0, kInverse ? dx / volume : dx * volume);
}

// The half of the spectrum that was dropped has no gradient.
void RealGradient(GradientContext& c) {
  const int axes = AxesOf(c.node()->type());
  const Term shape(c, ShapeOf(c, c.input(0)));
  const Term whole(c, array::Concat(c, {Subvector(shape, {}, -axes), c.input(1)}));
  const Term dx = RealPart(Call(Named("IFFT", axes), {Resized(GradTerm(c), whole)}));
  c.set(0, Resized(dx * Volume(InputTerm(c, 1), dx.dtype()), shape));
}

// Each frequency was used twice, unless it is its own mirror image.
void InverseRealGradient(GradientContext& c) {
  const Term lengths = InputTerm(c, 1);
  const Term dz = Call(Named("RFFT", AxesOf(c.node()->type())), {GradTerm(c), lengths});
  const Term bins(c, array::Reshape(c, Subvector({c, ShapeOf(c, dz)}, -1, {}), {}));
  const Term frequencies = Call("Range", {bins.Constant(0), bins, bins.Constant(1)});
  const Term gap = Call("FloorMod", {frequencies * 2, Subvector(lengths, -1, {})});
  const Term uses(c, CastTo(c, Call("Sign", {gap}) + 1, dz.dtype()));
  c.set(0, Resized(dz * (uses / Volume(lengths, dz.dtype())), {c, ShapeOf(c, c.input(0))}));
}

OpDef& ComplexTransform(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("input: Tcomplex")
      .Output("output: Tcomplex")
      .TypeAttr("Tcomplex", kComplexTypes, DType::kComplex64)
      .Infer(ComplexShape);
}

OpDef& RealTransform(OpRegistry& ops, std::string_view name, DType from, DType to) {
  return ops.Add(name)
      .Input(StrCat("input: ", from))
      .Input("fft_length: int32", InputUse::kHost)
      .Output(StrCat("output: ", to));
}

void DefineOps(OpRegistry& ops) {
  for (const int axes : {1, 2, 3}) {
    ComplexTransform(ops, Named("FFT", axes)).Gradient(ComplexGradient</*kInverse=*/false>);
    ComplexTransform(ops, Named("IFFT", axes)).Gradient(ComplexGradient</*kInverse=*/true>);
    RealTransform(ops, Named("RFFT", axes), DType::kFloat32, DType::kComplex64)
        .Infer(RealShape</*kInverse=*/false>)
        .Gradient(RealGradient);
    RealTransform(ops, Named("IRFFT", axes), DType::kComplex64, DType::kFloat32)
        .Infer(RealShape</*kInverse=*/true>)
        .Gradient(InverseRealGradient);
  }
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
