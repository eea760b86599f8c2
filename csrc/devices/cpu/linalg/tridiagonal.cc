// TridiagonalSolve, by Gaussian elimination in linear time.
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "devices/cpu/linalg/matrix_batches.h"

namespace headrace::linalg {
namespace {

// The elements of a row from its first nonzero one on. Swapping rows fills in the third.
template <typename T>
struct Row {
  T first;
  T second;
  T third;
};

template <typename T>
void TridiagonalSolve(const Problem& p) {
  const int64_t size = p.outputs[0].rows;
  const int64_t width = p.outputs[0].columns;
  const auto* above = static_cast<const T*>(p.inputs[0].data);
  const T* main = above + size;
  const T* below = main + size;
  auto* x = static_cast<T*>(p.outputs[0].data);
  std::copy_n(static_cast<const T*>(p.inputs[1].data), size * width, x);
  const bool pivots = p.flag("partial_pivoting");

  std::vector<Row<T>> rows(size);
  rows[0] = {main[0], above[0], {}};
  for (int64_t i = 0; i + 1 < size; ++i) {
    Row<T> next = {below[i + 1], main[i + 1], i + 2 < size ? above[i + 1] : T{}};
    T* upper = x + i * width;
    T* lower = upper + width;
    if (pivots && std::abs(next.first) > std::abs(rows[i].first)) {
      std::swap(rows[i], next);
      std::swap_ranges(upper, lower, lower);
    }
    const T factor = next.first / rows[i].first;
    rows[i + 1] = {next.second - factor * rows[i].second, next.third - factor * rows[i].third, {}};
    for (int64_t j = 0; j < width; ++j) lower[j] -= factor * upper[j];
  }
  for (int64_t i = size - 1; i >= 0; --i) {
    if (rows[i].first == T{}) {
      throw InvalidArgument("The matrix is not invertible", pivots ? "" : ", or needs pivoting");
    }
    for (T* element = x + i * width; element < x + (i + 1) * width; ++element) {
      if (i + 1 < size) *element -= rows[i].second * element[width];
      if (i + 2 < size) *element -= rows[i].third * element[2 * width];
      *element /= rows[i].first;
    }
  }
}

void AddKernels(KernelRegistry& kernels) {
  AddSolver<double, TridiagonalSolve<double>>(kernels, "TridiagonalSolve");
  AddSolver<Complex, TridiagonalSolve<Complex>>(kernels, "TridiagonalSolve");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::linalg
