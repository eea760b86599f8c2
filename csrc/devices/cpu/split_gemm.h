// float32 matrix multiplication on the processor's matrix unit: see simd/split_products.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "devices/cpu/gemm.h"
#include "devices/cpu/simd/split_products.h"

namespace headrace {

// Takes the place of Gemm<float>, and keeps its promises.
class SplitGemm {
 public:
  using Operands = GemmOperands<float>;

  // Whether there is a matrix unit, and the product is large enough to repay splitting.
  static bool Suits(const GemmShape& shape);

  SplitGemm(const GemmShape& shape, int64_t count, int threads, const GemmCaches& caches = {});

  size_t scratch_bytes() const { return scratch_threads_ * thread_bytes_; }
  void Run(FunctionRef<Operands(int64_t)> operands, float* scratch, ThreadPool& pool) const;

 private:
  void ChooseBlocks(int threads);
  std::shared_ptr<const void> CachedPieces(const float* b, ThreadPool& pool) const;
  void RunBlock(Operands operands, const char* cached, int64_t layer, int64_t block,
                char* scratch) const;

  const simd::SplitKernels* kernels_;
  simd::Product product_;
  int64_t count_;
  std::shared_ptr<DerivedCache> cache_;
  uint64_t part_;

  Cuts rows_;
  Cuts columns_;
  Cuts layers_;  // of the depth. Each is summed apart, so they depend on nothing but the depth.
  int64_t thread_bytes_ = 0;
  int scratch_threads_ = 1;
};

}  // namespace headrace
