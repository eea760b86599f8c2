// What the fused recurrent cells share.
#pragma once

#include <initializer_list>
#include <utility>

#include "ops/array_support.h"
#include "ops/terms.h"

namespace headrace::cells {

inline Term Product(const Term& a, const Term& b, const char* transposed) {
  return Call("MatMul", {a, b}, {{transposed, true}});
}

inline Term Join(const Term& x, const Term& h) {
  return {x.builder(), array::Concat(x.builder(), {x, h}, 1)};
}

// Undoes Join, for a gradient.
inline std::pair<Term, Term> Unjoin(const Term& joined, Output x) {
  const Builder& b = joined.builder();
  const Output sizes = array::Concat(b, {array::Elements(b, ShapeOf(b, x), 1), b.Ints({-1})});
  Node* parts = b.AddNode("SplitV", {joined, sizes, b.Int(1)}, {{"num_split", 2}});
  return {{b, parts->output(0)}, {b, parts->output(1)}};
}

// The gradients of the weights and the bias of input * weights + bias.
inline void SetDenseGradients(GradientContext& c, int weights, int bias, const Term& input,
                              const Term& dy) {
  c.set(weights, Product(input, dy, "transpose_a").value());
  c.set(bias, Call("BiasAddGrad", {dy}).value());
}

using Names = std::initializer_list<const char*>;

inline OpDef& AddTensors(OpDef& op, Names inputs, Names outputs) {
  for (const char* name : inputs) op.Input(StrCat(name, ": T"));
  for (const char* name : outputs) op.Output(StrCat(name, ": T"));
  return op;
}

}  // namespace headrace::cells
