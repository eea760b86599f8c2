#pragma once

#include <type_traits>
#include <variant>

#include "devices/cpu/gemm.h"
#include "devices/cpu/split_gemm.h"

namespace headrace {

// A Gemm, or a SplitGemm where that suits the shape.
template <typename T>
class Multiplier {
 public:
  Multiplier(const GemmShape& shape, int64_t count, int threads, const GemmCaches& caches = {})
      : method_(Choose(shape, count, threads, caches)) {}

  size_t scratch_bytes() const {
    return std::visit([](const auto& method) { return method.scratch_bytes(); }, method_);
  }
  void Run(FunctionRef<GemmOperands<T>(int64_t)> operands, T* scratch, ThreadPool& pool) const {
    std::visit([&](const auto& method) { method.Run(operands, scratch, pool); }, method_);
  }
  // Null unless it is a Gemm that is_direct().
  const Gemm<T>* direct() const {
    const auto* gemm = std::get_if<Gemm<T>>(&method_);
    return gemm != nullptr && gemm->is_direct() ? gemm : nullptr;
  }

 private:
  static constexpr bool kMaySplit = std::is_same_v<T, float>;
  using Method =
      std::conditional_t<kMaySplit, std::variant<Gemm<T>, SplitGemm>, std::variant<Gemm<T>>>;

  static Method Choose(const GemmShape& shape, int64_t count, int threads,
                       const GemmCaches& caches) {
    if constexpr (kMaySplit) {
      if (SplitGemm::Suits(shape)) return SplitGemm(shape, count, threads, caches);
    }
    return Gemm<T>(shape, count, threads, caches);
  }

  Method method_;
};

}  // namespace headrace
