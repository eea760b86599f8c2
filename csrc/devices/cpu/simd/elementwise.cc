#include "devices/cpu/simd/elementwise.h"

#include "devices/cpu/simd/module.h"

namespace headrace::simd {

const ElementwiseKernels* GetElementwiseKernels() {
  static constexpr ElementwiseKernels kKernels = {};
  return &kKernels;
}

}  // namespace headrace::simd
