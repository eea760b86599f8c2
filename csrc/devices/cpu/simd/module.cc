#include "devices/cpu/simd/module.h"

extern "C" [[gnu::visibility("default")]] const headrace::simd::Module* HR_SimdModule() {
  static const headrace::simd::Module kModule = {
      HEADRACE_ISA_NAME, headrace::simd::GetDenseKernels(), headrace::simd::GetElementwiseKernels(),
      headrace::simd::GetWindowedKernels()};
  return &kModule;
}
