#include "devices/cpu/simd/module.h"

namespace headrace::simd {

#ifndef HEADRACE_AMX
const SplitKernels* GetSplitKernels() { return nullptr; }
#endif

extern "C" [[gnu::visibility("default")]] const Module* HR_SimdModule() {
  static const Module kModule = {HEADRACE_ISA_NAME, GetDenseKernels(), GetElementwiseKernels(),
                                 GetWindowedKernels(), GetSplitKernels()};
  return &kModule;
}

}  // namespace headrace::simd
