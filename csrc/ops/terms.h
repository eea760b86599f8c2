// Arithmetic notation for gradient functions: `dy * Call("Cos", {x})`.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "graph/gradient_context.h"

namespace headrace {

// A tensor, and the builder that operations on it add their nodes to. The nodes are those of the
// same expression in Python: one for an operator, one more for a number, and, each time that a
// sparse gradient is used as a tensor, those that make it dense. The order of operands matters too,
// since the nodes of the next derivative depend on it.
class Term {
 public:
  Term(const Builder& builder, const GradientValue& value) : builder_(&builder), value_(value) {}
  Term(const Builder& builder, Output value) : Term(builder, GradientValue{value, {}, {}}) {}

  operator Output() const;  // NOLINT(google-explicit-constructor)
  const GradientValue& value() const { return value_; }
  const Builder& builder() const { return *builder_; }
  DType dtype() const { return BaseType(value_.values.dtype()); }

  // A scalar of this term's dtype.
  Term Constant(double number) const;
  // This term with other elements, and as sparse as it was.
  Term WithValues(Output values) const;

 private:
  const Builder* builder_;
  GradientValue value_;
};

inline Term InputTerm(const GradientContext& c, int i) { return {c, c.input(i)}; }
inline Term OutputTerm(const GradientContext& c, int i = 0) { return {c, c.output(i)}; }
inline Term GradTerm(const GradientContext& c, int i = 0) { return {c, c.raw_grad(i)}; }

Term Call(std::string_view op, std::initializer_list<Term> inputs, Attrs attrs = {});

Term operator-(const Term& x);  // stays sparse
Term operator+(const Term& x, const Term& y);
Term operator-(const Term& x, const Term& y);
Term operator*(const Term& x, const Term& y);
Term operator/(const Term& x, const Term& y);
inline Term operator+(const Term& x, double y) { return x + x.Constant(y); }
inline Term operator+(double x, const Term& y) { return y.Constant(x) + y; }
inline Term operator-(const Term& x, double y) { return x - x.Constant(y); }
inline Term operator-(double x, const Term& y) { return y.Constant(x) - y; }
inline Term operator*(const Term& x, double y) { return x * x.Constant(y); }
inline Term operator*(double x, const Term& y) { return y.Constant(x) * y; }

// The complex conjugate, which a derivative takes before it multiplies a gradient. It adds nothing
// for real numbers.
Term Conjugate(const Term& x);
// The parts of complex numbers, and the reverse.
Term RealPart(const Term& z);
Term ImaginaryPart(const Term& z);
Term MakeComplex(const Term& real, const Term& imaginary);

// tf.zeros(tf.shape(x)).
Term ZerosOfShape(const Term& x);
// vector[begin:end], where either bound may be left out.
Term Subvector(const Term& vector, std::optional<int> begin, std::optional<int> end);
// Sums `gradient` over the axes along which a tensor of this shape was broadcast.
Term SumToShape(const Term& gradient, Output axes, Output shape);

}  // namespace headrace
