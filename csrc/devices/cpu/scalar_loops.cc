// The elementwise ops that run one element at a time. A line here registers the op for its dtype,
// and for the narrower ones that are computed in it. The others are in simd/elementwise.cc.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <type_traits>

#include "base/status.h"
#include "devices/cpu/loops.h"
#include "devices/cpu/simd/element_loop.h"

namespace headrace {

namespace {

using simd::Comparisons;
using simd::Elements;
using simd::Join;
using simd::Moves;

// Integers wrap around, which C++ promises only of unsigned ones.
template <typename T>
constexpr std::make_unsigned_t<T> Bits(T x) {
  return x;
}

[[noreturn, gnu::noinline]] void Refuse(const char* message) { throw InvalidArgument(message); }

// Rounds toward zero.
template <typename T>
T Quotient(T x, T y) {
  if (y == 0) Refuse("Integer division by zero");
  if (std::is_signed_v<T> && y == T(-1)) return -Bits(x);  // the lowest x would trap
  return x / y;
}

template <typename T>
T FloorQuotient(T x, T y) {
  const T quotient = Quotient(x, y);
  if constexpr (std::is_signed_v<T>) {
    if ((x < 0) != (y < 0) && Bits(quotient) * y != Bits(x)) return quotient - 1;
  }
  return quotient;
}

template <typename T>
T IntegerPower(T base, T exponent) {
  if (exponent < 0) Refuse("Integers to negative integer powers are not allowed");
  auto power = Bits(T{1});
  for (auto factor = Bits(base); exponent != 0; exponent >>= 1, factor *= factor) {
    if ((exponent & 1) != 0) power *= factor;
  }
  return power;
}

template <typename T>
constexpr auto IntegerLoops() {
  return Join(
      Comparisons<T>(0.5), Moves<T>(0.5),
      std::array{
          Elements("Add", 0.5, [](T x, T y) -> T { return Bits(x) + y; }),
          Elements("Sub", 0.5, [](T x, T y) -> T { return Bits(x) - y; }),
          Elements("Mul", 0.5, [](T x, T y) -> T { return Bits(x) * y; }),
          Elements("Div", 3, [](T x, T y) { return Quotient(x, y); }),
          Elements("FloorDiv", 3, [](T x, T y) { return FloorQuotient(x, y); }),
          Elements("FloorMod", 3, [](T x, T y) -> T { return x - Bits(FloorQuotient(x, y)) * y; }),
          Elements("Mod", 3, [](T x, T y) -> T { return x - Bits(Quotient(x, y)) * y; }),
          Elements("Maximum", 0.5, [](T x, T y) { return std::max(x, y); }),
          Elements("Minimum", 0.5, [](T x, T y) { return std::min(x, y); }),
          Elements("Relu", 0.5, [](T x) { return std::max<T>(x, 0); }),
          Elements("ReluGrad", 0.5, [](T dy, T x) { return x > 0 ? dy : 0; }),
          Elements("Relu6", 0.5, [](T x) { return std::clamp<T>(x, 0, 6); }),
          Elements("Relu6Grad", 0.5, [](T dy, T x) { return x > 0 && x < 6 ? dy : 0; }),
      });
}

template <typename T>
constexpr auto IntegerFunctions() {
  return std::array{
      Elements("Neg", 0.5, [](T x) -> T { return -Bits(x); }),
      Elements("Abs", 0.5, [](T x) -> T { return x < 0 ? -Bits(x) : x; }),
      Elements("Sign", 0.5, [](T x) -> T { return (x > 0) - (x < 0); }),
      Elements("Square", 0.5, [](T x) -> T { return Bits(x) * x; }),
      Elements("SquaredDifference", 0.5,
               [](T x, T y) -> T { return (Bits(x) - y) * (Bits(x) - y); }),
      Elements("Pow", 5, [](T x, T y) { return IntegerPower(x, y); }),
      Elements("Round", 0.5, [](T x) { return x; }),
  };
}

// As in TensorFlow, a shift is kept within the `width` bits of the op's own dtype.
template <typename T>
T Shift(T count, T width) {
  return std::clamp<T>(count, 0, width - 1);
}

template <typename T>
constexpr auto BitwiseLoops() {
  return std::array{
      Elements("BitwiseAnd", 0.5, [](T x, T y) -> T { return x & y; }),
      Elements("BitwiseOr", 0.5, [](T x, T y) -> T { return x | y; }),
      Elements("BitwiseXor", 0.5, [](T x, T y) -> T { return x ^ y; }),
      Elements("Invert", 0.5, [](T x) -> T { return ~x; }),
      Elements("LeftShift", 1, [](T x, T y, T width) -> T { return Bits(x) << Shift(y, width); }),
      Elements("RightShift", 1, [](T x, T y, T width) -> T { return x >> Shift(y, width); }),
      Elements("PopulationCount", 3,
               [](T x, T width) { return std::popcount(Bits(x) << (8 * sizeof(T) - width)); }),
  };
}

template <typename T>
constexpr auto Trigonometry() {
  return std::array{
      Elements("Tan", 20, [](T x) { return std::tan(x); }),
      Elements("Asin", 10, [](T x) { return std::asin(x); }),
      Elements("Acos", 10, [](T x) { return std::acos(x); }),
      Elements("Atan", 10, [](T x) { return std::atan(x); }),
      Elements("Sinh", 20, [](T x) { return std::sinh(x); }),
      Elements("Cosh", 10, [](T x) { return std::cosh(x); }),
      Elements("Asinh", 20, [](T x) { return std::asinh(x); }),
      Elements("Acosh", 20, [](T x) { return std::acosh(x); }),
      Elements("Atanh", 20, [](T x) { return std::atanh(x); }),
      Elements("Atan2", 20, [](T y, T x) { return std::atan2(y, x); }),
  };
}

// The remainder has the sign of the divisor.
template <typename T>
T FloorRemainder(T x, T y) {
  const T remainder = std::fmod(x, y);
  return remainder != 0 && (remainder < 0) != (y < 0) ? remainder + y : remainder;
}

// Clears the last `count` bits of the mantissa, for a Cast that truncates.
template <typename T>
T ClearLastBits(T x, T count) {
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const Word kept = ~Word{0} << static_cast<int>(count);
  return std::isnan(x) ? x : std::bit_cast<T>(std::bit_cast<Word>(x) & kept);
}

template <typename T>
constexpr auto FloatLoops() {
  return std::array{
      Elements("FloorMod", 20, [](T x, T y) { return FloorRemainder(x, y); }),
      Elements("Mod", 20, [](T x, T y) { return std::fmod(x, y); }),
      Elements("MulNoNan", 1, [](T x, T y) { return y == 0 ? 0 : x * y; }),
      Elements("Xdivy", 2, [](T x, T y) { return x == 0 ? 0 : x / y; }),
      Elements("NextAfter", 5, [](T x, T y) { return std::nextafter(x, y); }),
      Elements("ApproximateEqual", 1,
               [](T x, T y, T tolerance) { return std::abs(x - y) <= tolerance; }),
      Elements("ClearLastBits", 1, [](T x, T count) { return ClearLastBits(x, count); }),
  };
}

constexpr auto Float64Functions() {
  return std::array{
      Elements("Erf", 10, [](double x) { return std::erf(x); }),
  };
}

constexpr auto StringLoops() {
  using S = const std::string&;
  return std::array{
      Elements("Add", 30, [](S x, S y) { return x + y; }),
      Elements("Equal", 5, [](S x, S y) { return x == y; }),
      Elements("NotEqual", 5, [](S x, S y) { return x != y; }),
  };
}

template <typename... T>
constexpr auto ForIntegers() {
  return Join(IntegerLoops<T>()..., IntegerFunctions<T>()..., BitwiseLoops<T>()...);
}

constexpr auto kLoops = Join(ForIntegers<int32_t, int64_t, uint64_t>(), FloatLoops<float>(),
                             FloatLoops<double>(), Float64Functions(), Trigonometry<float>(),
                             Trigonometry<double>(), StringLoops(), Moves<const std::string&>(20));

}  // namespace

std::span<const simd::LoopDef> ScalarLoops() { return kLoops; }

}  // namespace headrace
