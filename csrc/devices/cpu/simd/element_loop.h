// Loops made from a function of single elements, for the library's list and the modules' alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "devices/cpu/simd/elementwise.h"

namespace headrace::simd {

// A fed bool may be any byte, and compilers vectorize bytes more readily.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <typename Function, typename Result, typename... Operands>
struct ElementLoop {
  template <size_t... kIndex>
  static void Run(Stored<Result>* out, std::array<const void*, 3> in, int64_t count,
                  std::index_sequence<kIndex...>) {
    // Only a module's functions are sure not to throw.
#ifdef HEADRACE_ISA_NAME
#pragma omp simd
#endif
    for (int64_t i = 0; i < count; ++i) {
      out[i] = Function()(static_cast<const Stored<Operands>*>(in[kIndex])[i]...);
    }
  }

  [[gnu::flatten]] static void Run(void* out, const void* a, const void* b, const void* c,
                                   int64_t count) {
    Run(static_cast<Stored<Result>*>(out), {a, b, c}, count,
        std::index_sequence_for<Operands...>());
  }
};

template <typename Function, typename Result, typename... Operands>
constexpr LoopDef DefineElements(const char* op, float nanos,
                                 Result (* /*signature*/)(Operands...)) {
  constexpr std::array kOperands = {kDTypeOf<std::remove_cvref_t<Operands>>...};
  return {op, kOperands.back(), kDTypeOf<Result>,
          ElementLoop<Function, Result, std::remove_cvref_t<Operands>...>::Run, nanos};
}

// The loop of `op`, from a lambda whose signature gives the dtypes.
template <typename Function>
constexpr LoopDef Elements(const char* op, float nanos, Function function) {
  return DefineElements<Function>(op, nanos, +function);
}

template <typename T>
constexpr auto Comparisons(float nanos) {
  return std::array{
      Elements("Equal", nanos, [](T x, T y) { return x == y; }),
      Elements("NotEqual", nanos, [](T x, T y) { return x != y; }),
      Elements("Less", nanos, [](T x, T y) { return x < y; }),
      Elements("LessEqual", nanos, [](T x, T y) { return x <= y; }),
      Elements("Greater", nanos, [](T x, T y) { return x > y; }),
      Elements("GreaterEqual", nanos, [](T x, T y) { return x >= y; }),
  };
}

template <typename T>
constexpr auto Moves(float nanos) {
  return std::array{
      Elements("Copy", nanos, [](T x) { return x; }),
      Elements("Select", nanos, [](bool condition, T x, T y) { return condition ? x : y; }),
  };
}

template <size_t... kSizes>
constexpr auto Join(const std::array<LoopDef, kSizes>&... lists) {
  std::array<LoopDef, (kSizes + ...)> joined{};
  auto* next = joined.data();
  ((next = std::copy(lists.begin(), lists.end(), next)), ...);
  return joined;
}

}  // namespace headrace::simd
