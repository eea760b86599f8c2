// The loops of Cast between real types: among the wide ones, and between each narrow type and the
// one that it is computed in. The others are chains of these.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "devices/cpu/simd/element_loop.h"
#include "devices/cpu/simd/packet_math.h"

namespace headrace {

template <>
inline constexpr DType kDTypeOf<Eigen::half> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<Eigen::bfloat16> = DType::kBFloat16;

namespace simd {

// C++ leaves a float that an integer cannot hold undefined. Here it becomes the lowest integer, as
// in TensorFlow on x86.
template <typename To, typename From>
To Convert(From x) {
  if constexpr (!std::is_floating_point_v<From> || !std::is_integral_v<To> ||
                std::is_same_v<To, bool>) {
    return static_cast<To>(x);
  } else if constexpr (std::is_signed_v<To>) {
    constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::min());
    return static_cast<To>(std::abs(x) < -kLowest ? x : kLowest);
  } else {
    return x >= 0 && x < 0x1p64 ? static_cast<To>(x) : static_cast<To>(Convert<int64_t>(x));
  }
}

template <typename From, typename To>
constexpr LoopDef CastLoop() {
  return Elements("Cast", 0.2, [](From x) { return Convert<To>(x); });
}

template <typename T, typename... Others>
constexpr auto CastsWith() {
  return std::array{CastLoop<T, Others>()..., CastLoop<Others, T>()...};
}

constexpr auto Casts() {
  return Join(CastsWith<float, double, int32_t, int64_t, uint64_t, bool>(),
              CastsWith<double, int32_t, int64_t, uint64_t, bool>(),
              CastsWith<int32_t, int64_t, uint64_t, bool>(), CastsWith<int64_t, uint64_t, bool>(),
              CastsWith<uint64_t, bool>(), CastsWith<float, Eigen::half, Eigen::bfloat16>(),
              CastsWith<int32_t, int8_t, uint8_t, int16_t, uint16_t>(),
              CastsWith<int64_t, uint32_t>());
}

}  // namespace simd
}  // namespace headrace
