// The special functions. Most are Eigen's, in float64 whatever the dtype.
#include <array>
#include <cmath>
#include <limits>
#include <unsupported/Eigen/SpecialFunctions>

#include "devices/cpu/loops.h"
#include "devices/cpu/simd/element_loop.h"

namespace headrace {
namespace {

using simd::Elements;
namespace eigen = Eigen::numext;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

bool IsWhole(double x) { return x == std::floor(x); }
double MinusOneToThe(double n) { return std::fmod(n, 2) == 0 ? 1 : -1; }

// Each of these is compiled once, and serves both dtypes. At poles and at the ends of their domains
// they give TensorFlow's results, which not every version of Eigen does.

[[gnu::noinline]] double Digamma(double x) {
  return x <= 0 && IsWhole(x) ? kInfinity : eigen::digamma(x);
}

[[gnu::noinline]] double Zeta(double x, double q) {
  if (x < 1) return kNan;
  if (x == 1 || (q <= 0 && IsWhole(q))) return kInfinity;
  if (!(q < 0)) return eigen::zeta(x, q);
  if (!IsWhole(x)) return kNan;
  // Eigen would add the terms below zero one at a time, however many they are.
  const double first = q - std::floor(q);
  const double negative_terms = eigen::zeta(x, 1 - first) - eigen::zeta(x, 1 - q);
  return MinusOneToThe(x) * negative_terms + eigen::zeta(x, first);
}

[[gnu::noinline]] double Polygamma(double n, double x) {
  if (n < 0 || !IsWhole(n)) return kNan;
  return n == 0 ? Digamma(x) : MinusOneToThe(n + 1) * std::tgamma(n + 1) * Zeta(n + 1, x);
}

[[gnu::noinline]] double Igamma(double a, double x) { return eigen::igamma(a, x); }
[[gnu::noinline]] double Igammac(double a, double x) { return eigen::igammac(a, x); }
[[gnu::noinline]] double IgammaGradA(double a, double x) { return eigen::igamma_der_a(a, x); }
[[gnu::noinline]] double GammaSampleSlope(double a, double x) {
  return eigen::gamma_sample_der_alpha(a, x);
}
[[gnu::noinline]] double Betainc(double a, double b, double x) { return eigen::betainc(a, b, x); }
[[gnu::noinline]] double BesselI0e(double x) { return eigen::bessel_i0e(x); }
[[gnu::noinline]] double BesselI1e(double x) { return eigen::bessel_i1e(x); }

template <typename T>
constexpr auto Functions() {
  return std::array{
      Elements("Erfc", 15, [](T x) { return std::erfc(x); }),
      // Unlike std::lgamma, this writes no global variable.
      Elements("Lgamma", 25, [](T x) -> T { return eigen::lgamma(x); }),
      Elements("Digamma", 30, [](T x) -> T { return Digamma(x); }),
      Elements("Zeta", 200, [](T x, T q) -> T { return Zeta(x, q); }),
      Elements("Polygamma", 250, [](T n, T x) -> T { return Polygamma(n, x); }),
      Elements("Igamma", 200, [](T a, T x) -> T { return Igamma(a, x); }),
      Elements("Igammac", 200, [](T a, T x) -> T { return Igammac(a, x); }),
      Elements("IgammaGradA", 300, [](T a, T x) -> T { return IgammaGradA(a, x); }),
      Elements("RandomGammaGrad", 300, [](T a, T x) -> T { return GammaSampleSlope(a, x); }),
      Elements("Betainc", 300, [](T a, T b, T x) -> T { return Betainc(a, b, x); }),
      Elements("BesselI0e", 50, [](T x) -> T { return BesselI0e(x); }),
      Elements("BesselI1e", 50, [](T x) -> T { return BesselI1e(x); }),
  };
}

constexpr auto kLoops = simd::Join(Functions<float>(), Functions<double>());

}  // namespace

std::span<const simd::LoopDef> SpecialLoops() { return kLoops; }

}  // namespace headrace
