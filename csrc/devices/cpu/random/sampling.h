// How the samplers turn bits into numbers.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <numbers>
#include <type_traits>

#include "devices/cpu/rows.h"
#include "devices/philox.h"

namespace headrace {

// How many values of type T one block gives. Narrow types use a whole word each.
template <typename T>
constexpr int kGroupSize = sizeof(T) == 8 ? 2 : 4;
template <typename T>
using Group = std::array<T, kGroupSize<T>>;

// Value `i` of a block, in [0, 1): random bits under the exponent of 1 give a number in [1, 2).
template <typename T>
T UnitValue(const Philox::Block& block, int i) {
  constexpr uint64_t kMantissa = (uint64_t{1} << (std::numeric_limits<T>::digits - 1)) - 1;
  if constexpr (sizeof(T) == 8) {
    const uint64_t bits = uint64_t{block[2 * i]} << 32 | block[2 * i + 1];
    return std::bit_cast<double>(std::bit_cast<uint64_t>(1.0) | (bits & kMantissa)) - 1;
  } else {
    return T(static_cast<float>(block[i] & kMantissa) / static_cast<float>(kMantissa + 1));
  }
}

// Standard normal values by the Box-Muller transform. Narrow types are computed in float.
template <typename T>
auto NormalValues(const Philox::Block& block) {
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  Group<Real> values;
  for (int i = 0; i < kGroupSize<T>; i += 2) {
    const Real unit = std::max(UnitValue<Real>(block, i), static_cast<Real>(1e-7));
    const Real radius = std::sqrt(-2 * std::log(unit));
    const auto angle = static_cast<Real>(2 * std::numbers::pi * UnitValue<Real>(block, i + 1));
    values[i] = std::sin(angle) * radius;
    values[i + 1] = std::cos(angle) * radius;
  }
  return values;
}

}  // namespace headrace
