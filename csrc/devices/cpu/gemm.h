// Matrix multiplication in float32 and float64: the choice of a method, blocking and threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/function_ref.h"
#include "base/tensor.h"
#include "base/thread_pool.h"
#include "devices/cpu/cuts.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/elementwise.h"
#include "devices/derived_cache.h"

namespace headrace {

// c[rows, columns] = a[rows, depth] * b[depth, columns], all dense and row-major. A transposed
// operand is stored the other way round. No size is zero.
struct GemmShape {
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  bool transpose_a = false;
  bool transpose_b = false;
  bool adds_to_c = false;

  // Both strides of a vector are 1.
  simd::Product ToProduct() const;
};

template <typename T>
struct GemmOperands {
  const T* a;
  const T* b;
  T* c;
};

// Where to keep a packed copy of an operand that is the same in all products and in many runs.
struct GemmCaches {
  std::shared_ptr<DerivedCache> a;
  std::shared_ptr<DerivedCache> b;
  int64_t part = 0;  // under 2^30, and different for each part of b that is not all of it
};

// A plan for `count` products of one shape. The shape alone chooses the method, and with it the
// rounding. Blocks, threads and cached copies change only the speed.
template <typename T>
class Gemm {
 public:
  using Operands = GemmOperands<T>;

  Gemm(const GemmShape& shape, int64_t count, int threads, const GemmCaches& caches = {});

  size_t scratch_bytes() const {
    return (scratch_threads_ * thread_scratch_ + HalfSumSize()) * sizeof(T);
  }

  // `operands` locates each product. The pool has at most the threads that were planned for.
  void Run(FunctionRef<Operands(int64_t)> operands, T* scratch, ThreadPool& pool) const;

  // Whether there is one product, so small that RunDirectly, which has no overhead, may replace
  // Run.
  bool is_direct() const { return direct_ != nullptr; }
  void RunDirectly(const T* a, const T* b, T* c) const {
    direct_(product_, swapped_ ? b : a, swapped_ ? a : b, c);
  }

 private:
  void ChooseMethod(const GemmShape& shape);
  void ChooseBlocks(int threads);
  int64_t PackedDepth() const { return keeps_packed_ ? halves_.longest() : block_depth_; }
  int64_t HalfSumSize() const { return (halves_.blocks - 1) * product_.rows * product_.columns; }
  int64_t PackedSize(int64_t depth, int64_t columns) const;
  std::shared_ptr<const void> CachedCopy(const T* b, ThreadPool& pool) const;
  void Pack(const T* b, int64_t depth, int64_t columns, T* packed) const;
  void RunBlock(Operands operands, const T* cached, int64_t half, int64_t block, T* scratch) const;

  const simd::GemmKernels<T>* kernels_;
  simd::MultiplyFn<T> direct_ = nullptr;
  // If swapped, this describes the transpose of c as the product of the transposes of b and a.
  simd::Product product_;
  bool swapped_ = false;
  bool by_dots_ = false;
  bool packs_b_ = false;
  bool transposes_c_ = false;
  std::shared_ptr<DerivedCache> cache_;
  uint64_t part_;
  simd::Loop add_ = nullptr;

  int64_t count_;
  double nanos_ = 0;  // of one product
  Cuts halves_;       // of the depth, if there are two
  Cuts rows_;
  Cuts columns_;
  int64_t block_depth_ = 0;
  int64_t band_ = 1;  // how many blocks a thread goes down, before it takes the next columns

  // Whether a thread packs its columns of b to their whole depth, to serve its next blocks too.
  bool keeps_packed_ = false;

  // A thread's scratch, in elements, holds the address of what it has packed, the packed block of
  // b, and then a block of c. The sums of the second half follow those of all the threads.
  static constexpr int64_t kLine = kAlignment / sizeof(T);
  int64_t packed_scratch_ = 0;
  int64_t thread_scratch_ = 0;
  int scratch_threads_ = 1;
};

extern template class Gemm<float>;
extern template class Gemm<double>;

}  // namespace headrace
