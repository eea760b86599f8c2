// A module's kernels for dense layers: matrix products, softmax and optimizers.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace headrace::simd {

// Element (i, j) of a matrix lies i * row + j * column elements after the first.
struct Strides {
  int64_t row = 0;
  int64_t column = 0;

  Strides Transposed() const { return {column, row}; }
};

// c[rows, columns] = a[rows, depth] * b[depth, columns]. No size is zero.
struct Product {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  Strides a;
  Strides b;
  Strides c;
  bool accumulate = false;  // go on from the sums that are in c
  bool adds_to_c = false;   // or else add the finished sums to them
};

// Multiplication works on strips of this many rows of a, and on panels of columns of b.
inline constexpr int kStripRows = 6;
// The deepest block for which `multiply` can gather strips of a transposed a to its stack.
inline constexpr int64_t kMaxGatheredDepth = 256;

template <typename T>
using MultiplyFn = void (*)(const Product& product, const T* a, const T* b, T* c);

template <typename T>
struct GemmKernels {
  int lanes;            // of a packet
  int panel;            // its width, in elements
  bool gathers_strips;  // whether `multiply` copies the strips of a transposed a

  // Vectorized along the columns, which are adjacent in c and within each panel of b. The panel
  // that starts at column j lies at j * b.column, so b may be a row-major matrix or a packed one.
  // Each element is one chain of multiply-adds in the order of depth: cutting a product into
  // blocks, or packing it, does not change a bit of the result.
  MultiplyFn<T> multiply;
  // The same as `multiply` for this product, and quicker to call if it is a single tile.
  MultiplyFn<T> (*specialize)(const Product& product);
  // Vectorized along the depth, so a.column and b.row are 1. For few columns; overwrites c.
  MultiplyFn<T> multiply_by_dots;

  // Copies b[depth, columns], one of whose strides is 1, to consecutive panels. As an operand of
  // `multiply` the copy has the strides {panel width, depth}.
  void (*pack)(const T* b, Strides strides, int64_t depth, int64_t columns, T* panels);
  // to[j * to_step + i] = from[i * from_step + j]
  void (*transpose)(const T* from, int64_t from_step, int64_t rows, int64_t columns, T* to,
                    int64_t to_step);
};

// c[targets[2 * i]] += values[i] * b[sources[2 * i]], for each i in [0, count) in turn. The rows of
// b and of c are `stride` elements apart.
template <typename T>
struct SparseProduct {
  int64_t count;
  const int64_t* targets;
  const int64_t* sources;
  const T* values;
  const T* b;
  T* c;
  int64_t stride;
};

// Each takes row-major matrices with at least one column.
template <typename T>
struct SoftmaxKernels {
  using Normalize = void (*)(const T* logits, int64_t rows, int64_t columns, T* result);

  Normalize softmax;
  Normalize log_softmax;
  void (*cross_entropy)(const T* logits, const T* labels, int64_t rows, int64_t columns, T* loss,
                        T* backprop);
  // Every label is in [0, columns).
  void (*sparse_cross_entropy)(const T* logits, const int64_t* labels, int64_t rows,
                               int64_t columns, T* loss, T* backprop);
};

enum class Optimizer : uint8_t {
  kGradientDescent,
  kMomentum,
  kAdagrad,
  kRmsProp,
  kCenteredRmsProp,
  kAdam,
  kAdadelta,
  kProximalGradientDescent,
  kProximalAdagrad,
  kDualAveraging,
  kFtrl,
  kShrinkingFtrl,
};

// The inputs of an Apply op. Variables and scalars are each in the order of its signature, and
// the scalars that it lacks are zero.
template <typename T>
struct OptimizerStep {
  static constexpr int kMaxVariables = 4;
  static constexpr int kMaxScalars = 6;

  Optimizer optimizer;
  bool option;  // use_nesterov or update_slots
  std::array<T*, kMaxVariables> variables;
  std::array<T, kMaxScalars> scalars;
  const T* gradient;
};

template <typename T>
struct DenseKernelsOf {
  GemmKernels<T> gemm;
  SoftmaxKernels<T> softmax;
  // For the columns [begin, end).
  void (*multiply_sparse)(const SparseProduct<T>& product, int64_t begin, int64_t end);
  // Updates the elements [begin, end) of every variable.
  void (*optimize)(const OptimizerStep<T>& step, int64_t begin, int64_t end);
};

struct DenseKernels {
  DenseKernelsOf<float> float32;
  DenseKernelsOf<double> float64;

  template <typename T>
  const DenseKernelsOf<T>& of() const {
    if constexpr (std::is_same_v<T, float>) {
      return float32;
    } else {
      return float64;
    }
  }
};

}  // namespace headrace::simd
