// The one-dimensional loops that elementwise kernels are made of, by op and dtype.
#pragma once

#include <span>
#include <string_view>

#include "base/tensor.h"
#include "devices/cpu/simd/elementwise.h"

namespace headrace {

// Loops exist for a few wide dtypes. The others are converted to this one, and back. That keeps
// the build short, and for one op it gives what arithmetic in the narrow type would.
DType WideType(DType dtype);

// Empty for an op that has none.
std::span<const simd::LoopDef> LoopsOf(std::string_view op);
// Throws Unimplemented if there is none.
const simd::LoopDef& FindLoop(std::string_view op, DType operand, DType result);

// `tensor` itself if it has that dtype, and otherwise a copy. It converts between wide dtypes, or
// between a dtype and its WideType.
Tensor Converted(const Tensor& tensor, DType dtype);

// The loops that are not built for each instruction set.
std::span<const simd::LoopDef> ScalarLoops();
std::span<const simd::LoopDef> ComplexLoops();
std::span<const simd::LoopDef> SpecialLoops();

}  // namespace headrace
