// Chains: see Link in elementwise.h. The value travels in the registers that hold a function's
// arguments, and each step ends by calling the next, which the compiler turns into a jump.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "devices/cpu/simd/elementwise.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// A load cannot be served from a masked store that is still on its way to the cache, and waits for
// it. In a while loop that would put all the work on scalars in single file.
template <typename T>
[[gnu::always_inline]] inline void StoreRest(T* to, Packet<T> value, int64_t count) {
  if (count == 1) {
    *to = value[0];
  } else {
    StorePartial(to, value, count);
  }
}

template <typename T>
[[gnu::always_inline]] inline Packet<T> LoadRest(const T* from, int64_t count) {
  return count == 1 ? Splat(*from) : LoadPartial(from, count);
}

enum class Action : uint8_t { kLoad, kStore, kFinish, kUnary, kValueFirst, kValueSecond };

// A step over the packets kIndex..., which start at element `at`. A single packet may be partial,
// and then holds `count` elements.
template <size_t... kIndex>
struct Block {
  using P = Packet<float>;
  template <size_t>
  using Register = P;
  using Signature = void (*)(const Link*, void* const*, int64_t, int64_t, Register<kIndex>...);

  static constexpr bool kIsWide = sizeof...(kIndex) > 1;
  static constexpr int64_t kSize = sizeof...(kIndex) * kLanes<float>;

  static void Call(const Link* link, void* const* slots, int64_t at, int64_t count,
                   Register<kIndex>... values) {
    const auto step = reinterpret_cast<Signature>(kIsWide ? link->step.wide : link->step.narrow);
    step(link, slots, at, count, values...);
  }

  static void Start(const Link* link, void* const* slots, int64_t at, int64_t count) {
    Call(link, slots, at, count, Register<kIndex>{}...);
  }

  template <Action kAction, typename Function, bool kUniform>
  [[gnu::flatten]] static void Run(const Link* link, void* const* slots, int64_t at, int64_t count,
                                   Register<kIndex>... values) {
    if constexpr (kAction == Action::kUnary) {
      ((values = Function()(values)), ...);
    } else if constexpr (kAction == Action::kStore || kAction == Action::kFinish) {
      float* to = static_cast<float*>(slots[link->slot]) + at;
      if constexpr (kIsWide) {
        (Store(to + kIndex * kLanes<float>, values), ...);
      } else {
        StoreRest(to, values..., count);
      }
    } else {
      ((values = Combine<kAction, Function>(
            values, Read<kUniform>(static_cast<const float*>(slots[link->slot]),
                                   at + kIndex * kLanes<float>, count))),
       ...);
    }
    if constexpr (kAction != Action::kFinish) Call(link + 1, slots, at, count, values...);
  }

  template <bool kUniform>
  static P Read(const float* operand, int64_t at, int64_t count) {
    if (kUniform) return Splat(*operand);
    return kIsWide ? Load(operand + at) : LoadRest(operand + at, count);
  }

  template <Action kAction, typename Function>
  static P Combine([[maybe_unused]] P value, P operand) {
    if constexpr (kAction == Action::kValueFirst) return Function()(value, operand);
    if constexpr (kAction == Action::kValueSecond) return Function()(operand, value);
    return operand;
  }
};

// Eight is how many vectors both x86-64 and AArch64 pass in registers.
using WideBlock = Block<0, 1, 2, 3, 4, 5, 6, 7>;
using NarrowBlock = Block<0>;

template <Action kAction, typename Function = void, bool kUniform = false>
Step MakeStep() {
  return {reinterpret_cast<void (*)()>(WideBlock::Run<kAction, Function, kUniform>),
          reinterpret_cast<void (*)()>(NarrowBlock::Run<kAction, Function, kUniform>)};
}

// The step of an op. One that commutes needs only half as many.
template <typename Function, bool kCommutes>
Step StepOf(int position, bool uniform) {
  constexpr Action kSecond = kCommutes ? Action::kValueFirst : Action::kValueSecond;
  if constexpr (requires(Packet<float> x) { Function()(x); }) {
    return MakeStep<Action::kUnary, Function>();
  } else if (position == 0) {
    return uniform ? MakeStep<Action::kValueFirst, Function, true>()
                   : MakeStep<Action::kValueFirst, Function>();
  } else {
    return uniform ? MakeStep<kSecond, Function, true>() : MakeStep<kSecond, Function>();
  }
}

inline void RunChain(const Link* links, void* const* slots, int64_t count) {
  int64_t at = 0;
  for (; at + WideBlock::kSize <= count; at += WideBlock::kSize) {
    WideBlock::Start(links, slots, at, WideBlock::kSize);
  }
  for (; at < count; at += NarrowBlock::kSize) {
    NarrowBlock::Start(links, slots, at, std::min(count - at, NarrowBlock::kSize));
  }
#ifdef EIGEN_VECTORIZE_AVX
  // Compilers omit this after a call that takes vectors, and the library's SSE code would stall.
  _mm256_zeroupper();
#endif
}

inline ChainKernels MakeChainKernels() {
  return {
      .run = RunChain,
      .load = MakeStep<Action::kLoad>(),
      .load_uniform = MakeStep<Action::kLoad, void, true>(),
      .store = MakeStep<Action::kStore>(),
      .finish = MakeStep<Action::kFinish>(),
  };
}

}  // namespace headrace::simd
