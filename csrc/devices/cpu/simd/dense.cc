// The kernels are in headers so that each instruction set parses Eigen once for all of them.

#include "devices/cpu/simd/dense.h"

#include "devices/cpu/simd/gemm_kernels.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/simd/optimizer_kernels.h"
#include "devices/cpu/simd/packing_kernels.h"
#include "devices/cpu/simd/softmax_kernels.h"
#include "devices/cpu/simd/sparse_kernels.h"

namespace headrace::simd {
namespace {

template <typename T>
constexpr DenseKernelsOf<T> kKernelsOf = {
    .gemm = {kLanes<T>, kPanelWidth<T>, kGathersStrips, Multiply<T>, Specialize<T>,
             MultiplyByDots<T>, Pack<T>, Transpose<T>},
    .softmax = {Softmax<T>, LogSoftmax<T>, CrossEntropy<T>, SparseCrossEntropy<T>},
    .multiply_sparse = MultiplySparse<T>,
    .optimize = Optimize<T>,
};

}  // namespace

const DenseKernels* GetDenseKernels() {
  static constexpr DenseKernels kKernels = {kKernelsOf<float>, kKernelsOf<double>};
  return &kKernels;
}

}  // namespace headrace::simd
