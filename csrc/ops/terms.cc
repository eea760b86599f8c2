#include "ops/terms.h"

#include <utility>
#include <vector>

#include "graph/idioms.h"

namespace headrace {
namespace {

Term PartOf(std::string_view op, const Term& z) {
  const DType dtype = z.dtype() == DType::kComplex128 ? DType::kFloat64 : DType::kFloat32;
  return Call(op, {z}, {{"Tout", dtype}});
}

}  // namespace

Term::operator Output() const {
  return value_.is_sparse() ? ToDense(*builder_, value_) : value_.values;
}

Term Term::Constant(double number) const { return {*builder_, builder_->Scalar(number, dtype())}; }

Term Term::WithValues(Output values) const {
  return {*builder_, GradientValue{values, value_.indices, value_.dense_shape}};
}

Term Call(std::string_view op, std::initializer_list<Term> inputs, Attrs attrs) {
  const Builder& b = inputs.begin()->builder();
  std::vector<Output> outputs;
  outputs.reserve(inputs.size());
  for (const Term& input : inputs) outputs.push_back(input);
  return {b, b.Op(op, std::move(outputs), std::move(attrs))};
}

Term operator-(const Term& x) { return x.WithValues(x.builder().Op("Neg", {x.value().values})); }
Term operator+(const Term& x, const Term& y) { return Call("AddV2", {x, y}); }
Term operator-(const Term& x, const Term& y) { return Call("Sub", {x, y}); }
Term operator*(const Term& x, const Term& y) { return Call("Mul", {x, y}); }
Term operator/(const Term& x, const Term& y) { return Call("RealDiv", {x, y}); }

Term Conjugate(const Term& x) { return kComplexTypes.contains(x.dtype()) ? Call("Conj", {x}) : x; }

Term RealPart(const Term& z) { return PartOf("Real", z); }
Term ImaginaryPart(const Term& z) { return PartOf("Imag", z); }

Term MakeComplex(const Term& real, const Term& imaginary) {
  const DType dtype = real.dtype() == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
  return Call("Complex", {real, imaginary}, {{"Tout", dtype}});
}

Term ZerosOfShape(const Term& x) {
  const Builder& b = x.builder();
  const Output dense = x;
  // To find an unknown shape, TensorFlow makes a sparse gradient dense a second time.
  const Output shape = dense.shape().is_known() ? ShapeOf(b, dense) : b.Op("Shape", {x});
  return {b, b.Op("Fill", {shape, x.Constant(0)})};
}

Term Subvector(const Term& vector, std::optional<int> begin, std::optional<int> end) {
  const Builder& b = vector.builder();
  return {b, b.Op("StridedSlice",
                  {vector, b.Ints({begin.value_or(0)}), b.Ints({end.value_or(0)}), b.Ints({1})},
                  {{"begin_mask", begin ? 0 : 1}, {"end_mask", end ? 0 : 1}})};
}

Term SumToShape(const Term& gradient, Output axes, Output shape) {
  const Builder& b = gradient.builder();
  return {b, b.Op("Reshape", {b.Op("Sum", {gradient, axes}), shape})};
}

}  // namespace headrace
