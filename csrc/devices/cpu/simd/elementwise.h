// The elementwise loops and reductions that are built for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "base/dtype.h"

namespace headrace::simd {

// out[i] = f(a[i], b[i], c[i]) for i in [0, count), without the operands that f does not take.
// `out` may be the very memory of an operand whose elements are of the same size.
using Loop = void (*)(void* out, const void* a, const void* b, const void* c, int64_t count);

struct LoopDef {
  const char* op;
  DType operand;  // of the last operand
  DType result;
  Loop loop;
  float nanos;  // for each element, roughly
  // For a compound: the op that computes operand `inner_position` on the way, with the bits that
  // it has alone. The loop takes that op's operands, and then the rest.
  const char* inner_op = nullptr;
  int inner_position = 0;
};

// out[g][t][r] = in[g][r], for `groups` x `times` x `run` elements. It may write up to kOverrun
// bytes past their end.
using Repeat = void (*)(void* out, const void* in, int64_t groups, int64_t times, int64_t run);
inline constexpr int kOverrun = 64;

// Neither takes an empty range.
struct Reducer {
  // out[i] combines in[i * length + j] for j in [0, length), and i is in [0, count).
  void (*rows)(void* out, const void* in, int64_t count, int64_t length);
  // out[i] combines in[j * stride + i] for j in [0, length), and i is in [0, count).
  void (*columns)(void* out, const void* in, int64_t count, int64_t length, int64_t stride);
};

struct Reducers {
  Reducer sum;
  Reducer max;  // these two pass over NaN
  Reducer min;
  Reducer sum_of_squares;  // rows only
};

struct ElementwiseKernels {
  std::span<const LoopDef> loops;
  Repeat repeat32;  // by the bits in an element
  Repeat repeat64;
  Reducers float32;
  Reducers float64;
};

}  // namespace headrace::simd
