// The elementwise loops and reductions that are built for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "base/dtype.h"

namespace headrace::simd {

// out[i] = f(a[i], b[i], c[i]) for i in [0, count), without the operands that f does not take.
// `out` may be the very memory of an operand whose elements are of the same size.
using Loop = void (*)(void* out, const void* a, const void* b, const void* c, int64_t count);

// A cheap loop is bound by its loads and stores. A chain saves most of them: it takes a few packets
// of float32 through a list of steps, in registers, and then the next few. Each step loads that
// value, stores it, or applies an op to it, with the bits that the op's loop gives.
struct Step {
  void (*wide)();  // only the module knows their signatures
  void (*narrow)();
};

struct Link {
  Step step;
  int32_t slot;  // where in `slots` to find the memory that the step reads or writes, if any
};

struct ChainKernels {
  // The first link loads, and the last is `finish`.
  void (*run)(const Link* links, void* const* slots, int64_t count);
  Step load;
  Step load_uniform;  // a uniform operand is one element, which stands for all
  Step store;
  Step finish;  // stores, and ends the chain
};

struct LoopDef {
  const char* op;
  DType operand;  // of the last operand
  DType result;
  Loop loop;
  float nanos;  // for each element, roughly
  // Null unless the op can be chained. The chain's value is the operand at `position`, and the
  // other, if there is one, is in memory.
  Step (*step)(int position, bool uniform) = nullptr;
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
  ChainKernels chains;
  Repeat repeat32;  // by the bits in an element
  Repeat repeat64;
  Reducers float32;
  Reducers float64;
};

}  // namespace headrace::simd
