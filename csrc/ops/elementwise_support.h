// What the families of elementwise ops share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/op_registry.h"
#include "ops/terms.h"

namespace headrace {

// y = f(x), and z = f(x, y) with broadcasting.
OpDef& Unary(OpRegistry& ops, std::string_view name, DTypeSet types);
OpDef& Binary(OpRegistry& ops, std::string_view name, DTypeSet types, std::string_view first = "x",
              std::string_view second = "y", std::string_view result = "z");

// A shape function: the inputs that are not scalars have one shape, which is that of the output.
void ScalarOrMergedShape(ShapeContext& c);

// One application of y = f(x), and the gradient of y. A complex x and y come conjugated.
struct UnaryCall {
  Term x;
  Term y;
  Term dy;
};

// Turns a rule, which returns the gradient of x, into a gradient function.
template <Term (*kRule)(const UnaryCall&)>
void ByRule(GradientContext& c) {
  c.set(0, kRule({Conjugate(InputTerm(c, 0)), Conjugate(OutputTerm(c)), GradTerm(c)}));
}

// What a gradient makes of operands whose shapes are known. The values are the same either way:
// the choice reproduces TensorFlow's nodes, op by op.
enum class KnownShapes : uint8_t {
  kIgnore,
  // Constant axes, and no sum for an operand that has the gradient's shape.
  kUse,
  // The same, and no nodes at all when nothing was broadcast.
  kUseAndSkipEqual,
};

// Sums the gradient of a binary op's result back to the shape of either operand.
class Unbroadcaster {
 public:
  explicit Unbroadcaster(const GradientContext& c, KnownShapes policy = KnownShapes::kIgnore);

  Term operator()(int operand, const Term& gradient) const;

 private:
  void FindAxesAtRunTime(Output x_shape, Output y_shape);

  const GradientContext& c_;
  std::array<Output, 2> shapes_;
  Node* axes_ = nullptr;
};

}  // namespace headrace
