#include "devices/cpu/simd/dense.h"

#include "devices/cpu/simd/module.h"

namespace headrace::simd {

const DenseKernels* GetDenseKernels() {
  static constexpr DenseKernels kKernels;
  return &kKernels;
}

}  // namespace headrace::simd
