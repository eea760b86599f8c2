// The elementwise ops that are vectorized. A line here registers the op for its dtype, and for the
// narrower ones that are computed in it. The other ops and dtypes are in ../scalar_loops.cc.
#include "devices/cpu/simd/elementwise.h"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "devices/cpu/simd/casts.h"
#include "devices/cpu/simd/double_sines.h"
#include "devices/cpu/simd/element_loop.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/simd/packet_loop.h"
#include "devices/cpu/simd/reducers.h"
#include "unsupported/Eigen/SpecialFunctions"  // after packet_math.h, which includes Eigen first

namespace headrace::simd {
namespace {

// As in TensorFlow, a gradient is masked by multiplying, so that a NaN in it is not hidden.
template <typename P>
P Masked(P gradient, auto keep) {
  return gradient * (keep ? Constant<P>(1) : P{});
}

// Squares and cubes are most of the powers that programs take.
template <typename P>
P Power(P x, P y) {
  P power = y == 2 ? x * x : x * x * x;
  const auto is_other = (y != 2) & (y != 3);
  if (Eigen::internal::predux_any(reinterpret_cast<P>(is_other))) {
    for (int i = 0; i < kLanes<Lane<P>>; ++i) {
      if (is_other[i] != 0) power[i] = std::pow(x[i], y[i]);
    }
  }
  return power;
}

template <typename T>
constexpr auto Arithmetic() {
  using P = Packet<T>;
  return std::array{
      Chained<T, 1, /*kCommutes=*/true>("Add", [](P x, P y) { return x + y; }),
      Chained<T, 1>("Sub", [](P x, P y) { return x - y; }),
      Chained<T, 1, /*kCommutes=*/true>("Mul", [](P x, P y) { return x * y; }),
      Chained<T, 4>("Div", [](P x, P y) { return x / y; }),
      Packets<T, 4>("DivNoNan", [](P x, P y) { return y == 0 ? P{} : x / y; }),
      Packets<T, 4>("FloorDiv", [](P x, P y) { return Floor(x / y); }),
      Packets<T, 40>("Pow", [](P x, P y) { return Power(x, y); }),
      Packets<T, 1>("Maximum", [](P x, P y) { return Max(x, y); }),
      Packets<T, 1>("Minimum", [](P x, P y) { return Min(x, y); }),
      Packets<T, 1>("SquaredDifference", [](P x, P y) { return (x - y) * (x - y); }),
      Chained<T, 1>("Neg", [](P x) { return -x; }),
      Packets<T, 1>("Abs", [](P x) { return Abs(x); }),
      Packets<T, 3>("Sign", [](P x) { return x > 0 ? Splat<T>(1) : (x < 0 ? Splat<T>(-1) : P{}); }),
      Chained<T, 1>("Square", [](P x) { return x * x; }),
      Packets<T, 4>("Reciprocal", [](P x) { return 1 / x; }),
      Packets<T, 3>("Floor", [](P x) { return Floor(x); }),
      Packets<T, 3>("Ceil", [](P x) { return -Floor(-x); }),
      Packets<T, 3>("Round", [](P x) { return Round(x); }),
      Packets<T, 5>("Sqrt", [](P x) { return Sqrt(x); }),
      Packets<T, 9>("Rsqrt", [](P x) { return 1 / Sqrt(x); }),
      Packets<T, 10>("Exp", [](P x) { return Exp(x); }),
      Packets<T, 30>("Expm1", [](P x) { return Expm1(x); }),
      Packets<T, 15>("Log", [](P x) { return Log(x); }),
      Packets<T, 20>("Log1p", [](P x) { return Log1p(x); }),
      Packets<T, 4>("ReciprocalGrad", [](P y, P dy) { return dy == 0 ? P{} : -dy * (y * y); }),
      Packets<T, 4>("SqrtGrad", [](P y, P dy) { return dy == 0 ? P{} : dy / 2 / y; }),
      Packets<T, 4>("RsqrtGrad", [](P y, P dy) { return dy == 0 ? P{} : dy * y / -2 * (y * y); }),
  };
}

template <typename T>
constexpr auto Activations() {
  using P = Packet<T>;
  constexpr T kScale = 1.0507009873554804934193349852946;
  constexpr T kDepth = 1.7580993408473768599402175208123;
  return std::array{
      Chained<T, 7>("Tanh", [](P x) { return Tanh(x); }),
      Chained<T, 2>("TanhGrad", [](P y, P dy) { return dy * (1 - y * y); }),
      Packets<T, 14>("Sigmoid", [](P x) { return 1 / (1 + Exp(-x)); }),
      Chained<T, 2>("SigmoidGrad", [](P y, P dy) { return dy * y * (1 - y); }),
      Chained<T, 1>("Relu", [](P x) { return Max(x, P{}); }),
      Chained<T, 2>("ReluGrad", [](P dy, P x) { return Masked(dy, x > 0); }),
      Packets<T, 3>("Relu6", [](P x) { return Min(Max(x, P{}), Splat<T>(6)); }),
      Packets<T, 3>("Relu6Grad", [](P dy, P x) { return Masked(dy, (x > 0) & (x < 6)); }),
      Packets<T, 3>("LeakyRelu", [](P x, P alpha) { return x > 0 ? x : x * alpha; }),
      Packets<T, 3>("LeakyReluGrad", [](P dy, P x, P alpha) { return x > 0 ? dy : dy * alpha; }),
      Packets<T, 12>("Elu", [](P x) { return x < 0 ? Exp(x) - 1 : x; }),
      Packets<T, 3>("EluGrad", [](P dy, P y) { return y < 0 ? dy * (y + 1) : dy; }),
      Packets<T, 12>("Selu", [](P x) { return x < 0 ? T{kDepth} * (Exp(x) - 1) : T{kScale} * x; }),
      Packets<T, 3>("SeluGrad",
                    [](P dy, P y) { return dy * (y < 0 ? y + T{kDepth} : Splat(kScale)); }),
      Packets<T, 30>("Softplus", [](P x) { return Max(x, P{}) + Log1p(Exp(-Abs(x))); }),
      Packets<T, 14>("SoftplusGrad", [](P dy, P x) { return dy / (1 + Exp(-x)); }),
      Chained<T, 4>("Softsign", [](P x) { return x / (1 + Abs(x)); }),
      Packets<T, 4>("SoftsignGrad", [](P dy, P x) { return dy / ((1 + Abs(x)) * (1 + Abs(x))); }),
  };
}

template <typename T>
constexpr auto FloatLoops() {
  constexpr T kLargest = std::numeric_limits<T>::max();
  return Join(Arithmetic<T>(), Activations<T>(), Comparisons<T>(0.1), Moves<T>(0.1),
              std::array{
                  Elements("IsNan", 0.1, [](T x) { return std::isnan(x); }),
                  Elements("IsInf", 0.1, [](T x) { return std::abs(x) > kLargest; }),
                  Elements("IsFinite", 0.1, [](T x) { return std::abs(x) <= kLargest; }),
              });
}

// Eigen 3.4 multiplies by a small numerator first, which flushes the erf of a tiny number to zero.
Packet<float> Erf(Packet<float> x) {
  const Packet<float> erf = Eigen::internal::perf(x);
  if constexpr (kIsEigen5) return erf;
  return Abs(x) < 1e-4F ? x * (2 * std::numbers::inv_sqrtpi_v<float>) : erf;
}

// Eigen 3.4 has these for float alone.
constexpr auto Float32Functions() {
  using P = Packet<float>;
  return std::array{
      Packets<float, 15>("Sin", [](P x) { return Eigen::internal::psin(x); }),
      Packets<float, 15>("Cos", [](P x) { return Eigen::internal::pcos(x); }),
      Packets<float, 10>("Erf", [](P x) { return Erf(x); }),
  };
}

constexpr auto Float64Functions() {
  using P = Packet<double>;
  return std::array{
      Packets<double, 25>("Sin", [](P x) { return SineOrCosine<false>(x); }),
      Packets<double, 25>("Cos", [](P x) { return SineOrCosine<true>(x); }),
  };
}

constexpr auto Logic() {
  return std::array{
      Elements("LogicalAnd", 0.05, [](bool x, bool y) -> bool { return x & y; }),
      Elements("LogicalOr", 0.05, [](bool x, bool y) -> bool { return x | y; }),
      Elements("LogicalNot", 0.05, [](bool x) { return !x; }),
      Elements("Equal", 0.05, [](bool x, bool y) { return x == y; }),
      Elements("NotEqual", 0.05, [](bool x, bool y) { return x != y; }),
  };
}

constexpr auto kLoops = Join(FloatLoops<float>(), FloatLoops<double>(), Float32Functions(),
                             Float64Functions(), Logic(), Moves<bool>(0.05), Casts());

}  // namespace

const ElementwiseKernels* GetElementwiseKernels() {
  static const ElementwiseKernels kKernels = {kLoops,
                                              MakeChainKernels(),
                                              RepeatElements<float>,
                                              RepeatElements<double>,
                                              MakeReducers<float>(),
                                              MakeReducers<double>()};
  return &kKernels;
}

}  // namespace headrace::simd
