// Reducing one axis. A reduction over several is a chain of these passes.
#pragma once

#include <cstdint>

#include "base/tensor.h"
#include "devices/cpu/stages.h"

namespace headrace {

// A tensor as [outer, length, inner], where the middle axis is the one to reduce or scan.
struct AxisView {
  static AxisView Of(const Dims& extents, int axis);

  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

enum class Reduction : uint8_t { kSum, kProd, kMax, kMin, kSumOfSquares };

// The result of reducing no elements.
Tensor IdentityOf(Reduction reduction, DType dtype);
// The same, with the nearest finite number in place of an infinity.
Tensor FiniteIdentityOf(Reduction reduction, DType dtype);

struct Pass {
  Stage run;
  int64_t remaining = 1;  // its result is [outer, remaining, inner]
};

// For a wide dtype (see WideType) and a view that is not empty. A long axis may be reduced only in
// blocks, and then needs another pass: so a sum stays accurate, and is shared among threads in a
// way that its shape alone decides. For bool, kMax is "any" and kMin is "all".
Pass BindPass(Reduction reduction, DType dtype, AxisView view);

}  // namespace headrace
