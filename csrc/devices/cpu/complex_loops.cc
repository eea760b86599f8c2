// The elementwise ops on complex numbers, which are all computed as complex128.
#include <array>
#include <cmath>
#include <complex>

#include "devices/cpu/loops.h"
#include "devices/cpu/simd/element_loop.h"

namespace headrace {

template <>
inline constexpr DType kDTypeOf<std::complex<float>> = DType::kComplex64;
template <>
inline constexpr DType kDTypeOf<std::complex<double>> = DType::kComplex128;

namespace {

using simd::Elements;
using C = std::complex<double>;

// std::abs is slow, and is needed only where the squares overflow or vanish.
double Magnitude(C z) {
  const double squared = z.real() * z.real() + z.imag() * z.imag();
  return std::isnormal(squared) ? std::sqrt(squared) : std::abs(z);
}

// Both keep their precision near zero.
C Expm1(C z) {
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

C Log1p(C z) {
  if (std::norm(z) > 0.25) return std::log(1.0 + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::arg(1.0 + z)};
}

template <typename T>
constexpr auto Parts() {
  return std::array{
      Elements("Complex", 1, [](T real, T imag) { return C(real, imag); }),
      Elements("Real", 1, [](C z) -> T { return z.real(); }),
      Elements("Imag", 1, [](C z) -> T { return z.imag(); }),
      Elements("Angle", 20, [](C z) -> T { return std::arg(z); }),
      Elements("ComplexAbs", 3, [](C z) -> T { return Magnitude(z); }),
  };
}

constexpr auto Arithmetic() {
  return std::array{
      Elements("Cast", 1, [](double x) { return C(x); }),
      Elements("Cast", 1, [](C x) { return x.real(); }),
      Elements("Cast", 1, [](std::complex<float> x) { return C(x); }),
      Elements("Cast", 1, [](C x) { return std::complex<float>(x); }),
      Elements("Equal", 1, [](C x, C y) { return x == y; }),
      Elements("NotEqual", 1, [](C x, C y) { return x != y; }),
      Elements("Add", 1, [](C x, C y) { return x + y; }),
      Elements("Sub", 1, [](C x, C y) { return x - y; }),
      Elements("Mul", 2, [](C x, C y) { return x * y; }),
      Elements("Div", 10, [](C x, C y) { return x / y; }),
      Elements("DivNoNan", 10, [](C x, C y) { return y == 0.0 ? C() : x / y; }),
      Elements("MulNoNan", 2, [](C x, C y) { return y == 0.0 ? C() : x * y; }),
      Elements("Xdivy", 10, [](C x, C y) { return x == 0.0 ? C() : x / y; }),
      Elements("SquaredDifference", 2, [](C x, C y) { return C(std::norm(x - y)); }),
      Elements("Pow", 50, [](C x, C y) { return y == 0.0 ? C(1) : std::pow(x, y); }),
      Elements("Neg", 1, [](C x) { return -x; }),
      Elements("Conj", 1, [](C x) { return std::conj(x); }),
      Elements("Sign", 10, [](C x) { return x == 0.0 ? x : x / Magnitude(x); }),
      Elements("Square", 2, [](C x) { return x * x; }),
      Elements("Reciprocal", 10, [](C x) { return 1.0 / x; }),
  };
}

constexpr auto Functions() {
  return std::array{
      Elements("Sqrt", 30, [](C x) { return std::sqrt(x); }),
      Elements("Rsqrt", 30, [](C x) { return 1.0 / std::sqrt(x); }),
      Elements("Exp", 30, [](C x) { return std::exp(x); }),
      Elements("Expm1", 50, [](C x) { return Expm1(x); }),
      Elements("Log", 30, [](C x) { return std::log(x); }),
      Elements("Log1p", 30, [](C x) { return Log1p(x); }),
      Elements("Sin", 50, [](C x) { return std::sin(x); }),
      Elements("Cos", 50, [](C x) { return std::cos(x); }),
      Elements("Tan", 50, [](C x) { return std::tan(x); }),
      Elements("Asin", 50, [](C x) { return std::asin(x); }),
      Elements("Acos", 50, [](C x) { return std::acos(x); }),
      Elements("Atan", 50, [](C x) { return std::atan(x); }),
      Elements("Sinh", 50, [](C x) { return std::sinh(x); }),
      Elements("Cosh", 50, [](C x) { return std::cosh(x); }),
      Elements("Tanh", 50, [](C x) { return std::tanh(x); }),
      Elements("Asinh", 50, [](C x) { return std::asinh(x); }),
      Elements("Acosh", 50, [](C x) { return std::acosh(x); }),
      Elements("Atanh", 50, [](C x) { return std::atanh(x); }),
      Elements("Sigmoid", 50, [](C x) { return 1.0 / (1.0 + std::exp(-x)); }),
  };
}

// As in TensorFlow, the first three conjugate y, and the others leave that to their caller.
constexpr auto Gradients() {
  return std::array{
      Elements("ReciprocalGrad", 5, [](C y, C dy) { return -dy * std::conj(y * y); }),
      Elements("SqrtGrad", 10, [](C y, C dy) { return 0.5 * dy / std::conj(y); }),
      Elements("RsqrtGrad", 5, [](C y, C dy) { return -0.5 * dy * std::conj(y * y * y); }),
      Elements("TanhGrad", 5, [](C y, C dy) { return dy * (1.0 - y * y); }),
      Elements("SigmoidGrad", 5, [](C y, C dy) { return dy * y * (1.0 - y); }),
  };
}

constexpr auto kLoops = simd::Join(Parts<float>(), Parts<double>(), Arithmetic(), Functions(),
                                   Gradients(), simd::Moves<C>(1));

}  // namespace

std::span<const simd::LoopDef> ComplexLoops() { return kLoops; }

}  // namespace headrace
