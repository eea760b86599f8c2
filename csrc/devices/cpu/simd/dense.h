// A module's kernels for dense layers: matrix products, softmax and optimizers.
#pragma once

namespace headrace::simd {

struct DenseKernels {};

}  // namespace headrace::simd
