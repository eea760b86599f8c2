// Making complex numbers, and taking them apart. The gradient of a complex value is that of its
// real part, plus i times that of its imaginary part.
#include <string_view>

#include "graph/idioms.h"
#include "ops/elementwise_support.h"

namespace headrace {
namespace {

constexpr DTypeSet kPartTypes = {DType::kFloat32, DType::kFloat64};

Term ComplexOfReal(const Term& x) {
  return MakeComplex(x, {x.builder(), ZerosLike(x.builder(), x)});
}

void ComplexGradient(GradientContext& c) {
  const Unbroadcaster unbroadcast(c);
  c.set(0, unbroadcast(0, RealPart(GradTerm(c))));
  c.set(1, unbroadcast(1, ImaginaryPart(GradTerm(c))));
}

void RealGradient(GradientContext& c) {
  c.set(0, MakeComplex(GradTerm(c), GradTerm(c).Constant(0)));
}

void ImagGradient(GradientContext& c) {
  c.set(0, MakeComplex(GradTerm(c).Constant(0), GradTerm(c)));
}

// The angle grows fastest along iz, at the rate 1 / |z|.
void AngleGradient(GradientContext& c) {
  const Term z = InputTerm(c, 0);
  const Term swapped = MakeComplex(ImaginaryPart(z), RealPart(z));
  c.set(0, -MakeComplex(GradTerm(c), GradTerm(c).Constant(0)) * Call("Reciprocal", {swapped}));
}

void ComplexAbsGradient(GradientContext& c) {
  c.set(0, Call("DivNoNan",
                {ComplexOfReal(GradTerm(c)) * InputTerm(c, 0), ComplexOfReal(OutputTerm(c))}));
}

OpDef& RealFunction(OpRegistry& ops, std::string_view name, std::string_view input = "input",
                    std::string_view output = "output") {
  return ops.Add(name)
      .Input(StrCat(input, ": T"))
      .Output(StrCat(output, ": Tout"))
      .TypeAttr("T", kComplexTypes, DType::kComplex64)
      .TypeAttr("Tout", kPartTypes, DType::kFloat32)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape);
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Complex")
      .Input("real: T")
      .Input("imag: T")
      .Output("out: Tout")
      .TypeAttr("T", kPartTypes, DType::kFloat32)
      .TypeAttr("Tout", kComplexTypes, DType::kComplex64)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape)
      .Gradient(ComplexGradient);
  RealFunction(ops, "Real").Gradient(RealGradient);
  RealFunction(ops, "Imag").Gradient(ImagGradient);
  RealFunction(ops, "Angle").Gradient(AngleGradient);
  RealFunction(ops, "ComplexAbs", "x", "y").Gradient(ComplexAbsGradient);
  ops.Add("Conj")
      .Input("input: T")
      .Output("output: T")
      .TypeAttr("T", kComplexTypes, DType::kComplex64)
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape)
      .Gradient([](GradientContext& c) { c.set(0, Conjugate(GradTerm(c))); });
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
