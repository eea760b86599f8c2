// The elementwise ops, as expressions of the GPU's dialect.
#pragma once

#include <span>
#include <string_view>

#include "base/dtype.h"

namespace headrace::gpu {

// The operands are a, b and c, followed by the op's float attributes. T is the type of the last
// input, and U its unsigned kind.
struct Formula {
  std::string_view op;
  DTypeSet dtypes;
  std::string_view value;
  bool divides = false;  // by an integer b, which it is an error to be zero
};

std::span<const Formula> Formulas();
// Throws Unimplemented if there is none.
const Formula& FindFormula(std::string_view op, DType dtype);

}  // namespace headrace::gpu
