// Eigen's packets, for the instruction set being compiled. This is the one place that knows how
// Eigen 3.4 and 5 differ. A packet is also one of the compiler's vectors, so that + - * /, the
// comparisons and ?: work lane by lane, and a scalar operand stands for a packet full of it.
#pragma once

// GCC 12 takes the deliberately undefined vectors in its own AVX-512 header for mistakes.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

namespace headrace::simd {

// T is float or double.
template <typename T>
using Packet = Eigen::internal::packet_traits<T>::type;
template <typename T>
inline constexpr int kLanes = Eigen::internal::packet_traits<T>::size;
template <typename P>
using Lane = std::remove_cvref_t<decltype(std::declval<P>()[0])>;

template <typename T>
[[gnu::always_inline]] inline Packet<T> Splat(T value) {
  return Eigen::internal::pset1<Packet<T>>(value);
}
// `value` in every lane of a P, whatever its precision.
template <typename P>
[[gnu::always_inline]] inline P Constant(double value) {
  return Splat(static_cast<Lane<P>>(value));
}

// No load or store needs alignment.
template <typename T>
[[gnu::always_inline]] inline Packet<T> Load(const T* from) {
  return Eigen::internal::ploadu<Packet<T>>(from);
}
template <typename T>
[[gnu::always_inline]] inline void Store(T* to, Packet<T> value) {
  Eigen::internal::pstoreu(to, value);
}

#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
// Moves the first `words` 32-bit words of a vector in pieces of 4, 2 and 1. A masked store is slow
// on AMD's processors, and a masked load stalls until a recent store has reached the cache.
namespace pieces {

[[gnu::always_inline]] inline __m128i LoadHalf(const char* from, int64_t words) {
  if (words < 2) return words == 1 ? _mm_loadu_si32(from) : _mm_setzero_si128();
  const __m128i low = _mm_loadu_si64(from);
  return words == 2 ? low : _mm_unpacklo_epi64(low, _mm_loadu_si32(from + 8));
}

[[gnu::always_inline]] inline __m256i Load(const char* from, int64_t words) {
  if (words < 4) return _mm256_zextsi128_si256(LoadHalf(from, words));
  if (words == 8) return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  return _mm256_set_m128i(LoadHalf(from + 16, words - 4),
                          _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

[[gnu::always_inline]] inline void Store(char* to, __m256i value, int64_t words) {
  if (words == 8) return _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), value);
  __m128i rest = _mm256_castsi256_si128(value);
  if ((words & 4) != 0) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), rest);
    rest = _mm256_extracti128_si256(value, 1);
    to += 16;
  }
  if ((words & 2) != 0) {
    _mm_storeu_si64(to, rest);
    rest = _mm_srli_si128(rest, 8);
    to += 8;
  }
  if ((words & 1) != 0) _mm_storeu_si32(to, rest);
}

}  // namespace pieces
#endif

// The first `count` lanes, from 0 to kLanes<T>. The others are zero, and their memory is not read.
template <typename T>
[[gnu::always_inline]] inline Packet<T> LoadPartial(const T* from, int64_t count) {
  [[maybe_unused]] const int64_t words = count * int64_t{sizeof(T) / 4};
#if defined(EIGEN_VECTORIZE_AVX512)
  return reinterpret_cast<Packet<T>>(_mm512_maskz_loadu_epi32((1U << words) - 1, from));
#elif defined(EIGEN_VECTORIZE_AVX)
  return reinterpret_cast<Packet<T>>(pieces::Load(reinterpret_cast<const char*>(from), words));
#else
  Packet<T> value = {};
#pragma GCC unroll 4
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i < count) value[i] = from[i];
  }
  return value;
#endif
}

template <typename T>
[[gnu::always_inline]] inline void StorePartial(T* to, Packet<T> value, int64_t count) {
  [[maybe_unused]] const int64_t words = count * int64_t{sizeof(T) / 4};
#if defined(EIGEN_VECTORIZE_AVX512)
  _mm512_mask_storeu_epi32(to, (1U << words) - 1, reinterpret_cast<__m512i>(value));
#elif defined(EIGEN_VECTORIZE_AVX)
  pieces::Store(reinterpret_cast<char*>(to), reinterpret_cast<__m256i>(value), words);
#else
#pragma GCC unroll 4
  for (int i = 0; i < kLanes<T>; ++i) {
    if (i < count) to[i] = value[i];
  }
#endif
}

// True in the first `count` lanes: `FirstLanes<T>(count) ? a : b`.
template <typename T>
[[gnu::always_inline]] inline auto FirstLanes(int64_t count) {
  return Eigen::internal::plset<Packet<T>>(T{0}) < static_cast<T>(count);
}

// LoadPartial without branches, for an inner loop that has one `count` and reads settled memory.
template <typename T>
[[gnu::always_inline]] inline Packet<T> LoadMasked(const T* from, int64_t count) {
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
  const auto mask = reinterpret_cast<__m256i>(FirstLanes<T>(count));
  return reinterpret_cast<Packet<T>>(
      _mm256_maskload_ps(reinterpret_cast<const float*>(from), mask));
#else
  return LoadPartial(from, count);
#endif
}

// a * b + c, rounded once where the instruction set can.
template <typename P>
[[gnu::always_inline]] inline P MulAdd(P a, P b, P c) {
  return Eigen::internal::pmadd(a, b, c);
}

// As std::max and std::min: `a`, if either is NaN. Eigen's do that only on x86.
template <typename P>
[[gnu::always_inline]] inline P Max(P a, P b) {
#ifdef EIGEN_VECTORIZE_SSE2
  return Eigen::internal::pmax(a, b);
#else
  return a < b ? b : a;
#endif
}
template <typename P>
[[gnu::always_inline]] inline P Min(P a, P b) {
#ifdef EIGEN_VECTORIZE_SSE2
  return Eigen::internal::pmin(a, b);
#else
  return b < a ? b : a;
#endif
}

template <typename P>
[[gnu::always_inline]] inline P Abs(P x) {
  return Eigen::internal::pabs(x);
}

template <typename P>
[[gnu::always_inline]] inline P Floor(P x) {
  return Eigen::internal::pfloor(x);
}
// Halves go to the even neighbour.
template <typename P>
[[gnu::always_inline]] inline P Round(P x) {
  return Eigen::internal::print(x);
}

// Correctly rounded. Eigen's estimates it, in 3.4 wrongly for infinity.
template <typename P>
[[gnu::always_inline]] inline P Sqrt(P x) {
  if constexpr (std::is_same_v<Lane<P>, float>) {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_sqrt_ps(x);
#elif defined(EIGEN_VECTORIZE_AVX)
    return _mm256_sqrt_ps(x);
#elif defined(EIGEN_VECTORIZE_SSE2)
    return _mm_sqrt_ps(x);
#else
    return Eigen::internal::psqrt(x);
#endif
  } else {
#if defined(EIGEN_VECTORIZE_AVX512)
    return _mm512_sqrt_pd(x);
#else
    return Eigen::internal::psqrt(x);
#endif
  }
}

inline constexpr bool kIsEigen5 = EIGEN_MAJOR_VERSION >= 5;

template <typename P>
[[gnu::always_inline]] inline P Exp(P x) {
  if constexpr (kIsEigen5) {
    return Eigen::internal::pexp(x);
  } else {
    // 3.4 clamps its argument, and so never reaches zero. Below the clamp, square exp(x / 2).
    const auto tiny = x < Constant<P>(sizeof(Lane<P>) == 4 ? -87 : -708);
    P root = tiny ? x * Constant<P>(0.5) : x;
    if constexpr (std::is_same_v<Lane<P>, float>) {
      root = Eigen::internal::pexp_float(root);  // its pexp for AVX-512 overflows from 88.38 on
    } else {
      root = Eigen::internal::pexp(root);
    }
    return tiny ? root * root : root;
  }
}

// 3.4 is wrong for denormals, but kernels read those as zero: see base/denormals.h.
template <typename P>
[[gnu::always_inline]] inline P Log(P x) {
  return Eigen::internal::plog(x);
}

// Kahan's formulas, in which the error of rounding `u` cancels.
template <typename P>
[[gnu::always_inline]] inline P Log1p(P x) {
  const P u = x + 1;
  const P log = Log(u);
  return u == 1 ? x : (u == log ? x : x * (log / (u - 1)));
}
template <typename P>
[[gnu::always_inline]] inline P Expm1(P x) {
  const P u = Exp(x);
  return Abs(x) < 1 ? (u == 1 ? x : (u - 1) * (x / Log(u))) : u - 1;
}

template <typename P>
[[gnu::always_inline]] inline P Tanh(P x) {
  if constexpr (kIsEigen5 || std::is_same_v<Lane<P>, float>) {
    return Eigen::internal::ptanh(x);
  } else {
    const P grown = Expm1(2 * Max(Min(x, Constant<P>(20)), Constant<P>(-20)));
    return grown / (grown + 2);
  }
}

}  // namespace headrace::simd
