// The border between the library and its per-instruction-set modules. Every .cc file in this
// folder is compiled once for each set, into a module that exports HR_SimdModule alone, so that no
// code built for one set can be linked into a caller built for another. Only plain data and
// function pointers cross: a module does not allocate, throw or call the library.
#pragma once

namespace headrace::simd {

// Each table is declared in a header of this folder, and has one function that returns it.
struct DenseKernels;
struct ElementwiseKernels;
struct SplitKernels;
struct WindowedKernels;

struct Module {
  const char* isa;  // "baseline", "avx2" or "avx512"
  const DenseKernels* dense;
  const ElementwiseKernels* elementwise;
  const WindowedKernels* windowed;
  // Null unless the set is "amx", which is the module "avx512" with leave to use the matrix unit.
  const SplitKernels* split;
};

// Defined inside a module.
const DenseKernels* GetDenseKernels();
const ElementwiseKernels* GetElementwiseKernels();
const SplitKernels* GetSplitKernels();
const WindowedKernels* GetWindowedKernels();

// Defined in the library: the best module that this processor runs, or the one that HEADRACE_ISA
// names. The first call loads it, and throws if it cannot.
const Module& ActiveModule();

}  // namespace headrace::simd
