// Loops made from a function of packets.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "devices/cpu/simd/chain.h"
#include "devices/cpu/simd/elementwise.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace::simd {

// The last elements go through the same function as the others, in a partial packet, so that a
// result does not depend on its position.
template <typename T, typename Function, bool kUnrolled>
[[gnu::flatten]] void PacketLoop(void* result, const void* first, const void* second,
                                 const void* third, int64_t count) {
  constexpr int64_t kWidth = kLanes<T>;
  T* out = static_cast<T*>(result);
  const auto apply = [a = static_cast<const T*>(first), b = static_cast<const T*>(second),
                      c = static_cast<const T*>(third)](int64_t i, auto load) {
    const Function function;
    if constexpr (requires { function(load(a)); }) {
      return function(load(a + i));
    } else if constexpr (requires { function(load(a), load(b)); }) {
      return function(load(a + i), load(b + i));
    } else {
      return function(load(a + i), load(b + i), load(c + i));
    }
  };
  const auto whole = [](const T* from) { return Load(from); };

  int64_t i = 0;
  if constexpr (kUnrolled) {
    for (; i + 4 * kWidth <= count; i += 4 * kWidth) {
      // Loading first keeps a store from delaying a load whose address has the same low bits.
      const auto v0 = apply(i, whole);
      const auto v1 = apply(i + kWidth, whole);
      const auto v2 = apply(i + 2 * kWidth, whole);
      const auto v3 = apply(i + 3 * kWidth, whole);
      Store(out + i, v0);
      Store(out + i + kWidth, v1);
      Store(out + i + 2 * kWidth, v2);
      Store(out + i + 3 * kWidth, v3);
    }
  }
  for (; i + kWidth <= count; i += kWidth) Store(out + i, apply(i, whole));
  if (const int64_t rest = count - i; rest > 0) {
    StoreRest(out + i, apply(i, [rest](const T* from) { return LoadRest(from, rest); }), rest);
  }
}

// The loop of `op`, from a function of one to three packets that takes about kCycles.
template <typename T, int kCycles, typename Function>
constexpr LoopDef Packets(const char* op, Function /*function*/) {
  constexpr float kCycleNanos = 0.35F;
  return {op, kDTypeOf<T>, kDTypeOf<T>, PacketLoop<T, Function, kCycles <= 2>,
          kCycleNanos * kCycles / kLanes<T>};
}

// The same, for an op of one or two operands that is cheap and common enough to be chained.
template <typename T, int kCycles, bool kCommutes = false, typename Function>
constexpr LoopDef Chained(const char* op, Function function) {
  LoopDef def = Packets<T, kCycles>(op, function);
  if constexpr (std::is_same_v<T, float>) def.step = StepOf<Function, kCommutes>;
  return def;
}

// A Repeat. Each run is written in whole packets, and the next overwrites what was too much.
template <typename T>
void RepeatElements(void* result, const void* source, int64_t groups, int64_t times, int64_t run) {
  constexpr int64_t kWidth = kLanes<T>;
  static_assert(sizeof(Packet<T>) <= kOverrun);
  T* out = static_cast<T*>(result);
  const T* in = static_cast<const T*>(source);
  if (run == 1) {
    for (int64_t group = 0; group < groups; ++group, out += times) {
      T element;
      std::memcpy(&element, in + group, sizeof(T));  // it may be an integer
      const Packet<T> value = Splat(element);
      for (int64_t i = 0; i < times; i += kWidth) Store(out + i, value);
    }
    return;
  }
  const int64_t whole = (run - 1) / kWidth * kWidth;
  for (int64_t group = 0; group < groups; ++group, in += run) {
    const Packet<T> last = LoadPartial(in + whole, run - whole);
    for (int64_t time = 0; time < times; ++time, out += run) {
      for (int64_t i = 0; i < whole; i += kWidth) Store(out + i, Load(in + i));
      Store(out + whole, last);
    }
  }
}

}  // namespace headrace::simd
