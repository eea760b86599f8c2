// Kernels that solve one problem for each matrix of a batch.
//
// Eigen's decompositions are slow to compile, so they exist for double and complex<double> alone.
// Every other dtype is converted on the way in and out, one matrix at a time.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <vector>

#include "devices/cpu/short_floats.h"
#include "devices/kernel_registry.h"

namespace headrace::linalg {

using Complex = std::complex<double>;

// One item of the batch.
struct Problem {
  // Row-major, and of doubles unless the tensor is complex. A vector is a column. An output that
  // the node does not ask for is empty.
  struct Operand {
    void* data;
    int64_t rows;
    int64_t columns;
  };

  const NodeInfo* node;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;

  bool flag(std::string_view name) const { return node->attr(name).AsBool(); }
};

using Solver = void (*)(const Problem&);

// The batch axes are all but the last two of input 0, and lead every other operand too.
Kernel BindBatches(BindContext& b, Solver solve);

template <Solver kSolve>
Kernel Batches(BindContext& b) {
  return BindBatches(b, kSolve);
}

// Serves the op under its old name too, if it has one, which starts with Batch.
void AddKernel(KernelRegistry& kernels, std::string_view op, DTypeSet dtypes, Binder bind);

// Adds a solver that computes in T for all the real dtypes, or for the complex ones.
template <typename T, Solver kSolve>
void AddSolver(KernelRegistry& kernels, std::string_view op) {
  if constexpr (std::is_same_v<T, Complex>) {
    AddKernel(kernels, op, kComplexTypes, Batches<kSolve>);
  } else {
    AddKernel(kernels, op, {DType::kFloat32, DType::kFloat64}, Batches<kSolve>);
    AddKernel(kernels, op, kShortFloatTypes, InFloat32<Batches<kSolve>>);
  }
}

}  // namespace headrace::linalg
