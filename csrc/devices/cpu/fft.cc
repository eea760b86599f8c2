#include "devices/cpu/fft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace headrace {
namespace {

using Complex = Fft::Complex;

// The operator would test each product for NaN.
Complex Times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

Complex TimesMinusI(Complex z) { return {z.imag(), -z.real()}; }

// exp(-2 pi i k / n), exact where that is real or imaginary.
Complex Root(int64_t k, int64_t n) {
  const double quarter_turns = static_cast<double>(4 * k % n) / static_cast<double>(n);
  Complex root = std::polar(1.0, -std::numbers::pi / 2 * quarter_turns);
  for (int64_t turn = 0; turn < 4 * k / n; ++turn) root = TimesMinusI(root);
  return root;
}

// Divides out the radices that have a pass, and lists them. Returns what is left.
int64_t Factor(int64_t length, std::vector<int>& radices) {
  radices.clear();
  for (const int radix : {4, 2, 3, 5, 7}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length;
}

// The transform of a few elements. `roots` are the roots of unity of that order.
template <size_t kRadix>
std::array<Complex, kRadix> Butterfly(const std::array<Complex, kRadix>& x,
                                      const std::array<Complex, kRadix>& roots) {
  if constexpr (kRadix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (kRadix == 4) {
    const Complex turned = TimesMinusI(x[1] - x[3]);
    return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]) + turned, (x[0] + x[2]) - (x[1] + x[3]),
            (x[0] - x[2]) - turned};
  } else {
    // Opposite elements have conjugate weights, and so have opposite results.
    std::array<Complex, kRadix> y = {x[0]};
#pragma GCC unroll 8
    for (size_t k = 1; 2 * k < kRadix; ++k) {
      y[0] += x[k] + x[kRadix - k];
      Complex even = x[0];
      Complex odd;
#pragma GCC unroll 8
      for (size_t j = 1; 2 * j < kRadix; ++j) {
        even += (x[j] + x[kRadix - j]) * roots[j * k % kRadix].real();
        odd += (x[j] - x[kRadix - j]) * roots[j * k % kRadix].imag();
      }
      y[k] = even - TimesMinusI(odd);
      y[kRadix - k] = even + TimesMinusI(odd);
    }
    return y;
  }
}

// One pass of Stockham's method, which needs no reordering at the end. It turns `stride`
// interleaved transforms into kRadix times as many, each that much shorter.
template <size_t kRadix>
[[gnu::flatten]] void RunPass(const Complex* from, Complex* to, const std::vector<Complex>& roots,
                              size_t stride) {
  const size_t part = roots.size() / kRadix;
  std::array<Complex, kRadix> own_roots;
  for (size_t k = 0; k < kRadix; ++k) own_roots[k] = roots[k * part];
  for (size_t first = 0; first < part; first += stride) {
    std::array<Complex, kRadix> twiddles;
    for (size_t k = 1; k < kRadix; ++k) twiddles[k] = roots[k * first];
    for (size_t i = 0; i < stride; ++i) {
      std::array<Complex, kRadix> x;
#pragma GCC unroll 8
      for (size_t j = 0; j < kRadix; ++j) x[j] = from[first + i + j * part];
      const std::array<Complex, kRadix> y = Butterfly(x, own_roots);
      Complex* out = to + kRadix * first + i;
      out[0] = y[0];
#pragma GCC unroll 8
      for (size_t k = 1; k < kRadix; ++k) out[k * stride] = Times(y[k], twiddles[k]);
    }
  }
}

}  // namespace

Fft::Fft(int64_t length) {
  int64_t size = length;
  if (Factor(length, radices_) != 1) {
    size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
    Factor(size, radices_);
  }
  roots_.resize(size);
  for (int64_t k = 0; k < size; ++k) roots_[k] = Root(k, size);
  if (size == length) return;

  chirp_.resize(length);
  std::vector<Complex> buffer(buffer_size());
  int64_t square = 0;  // of k, modulo the chirp's period
  for (int64_t k = 0; k < length; ++k) {
    chirp_[k] = Root(square, 2 * length);
    buffer[k] = buffer[(size - k) % size] = std::conj(chirp_[k]) / static_cast<double>(size);
    square = (square + 2 * k + 1) % (2 * length);
  }
  const Complex* spectrum = RunPasses(buffer.data(), buffer.data() + size);
  chirp_spectrum_.assign(spectrum, spectrum + size);
}

double Fft::nanos() const {
  return static_cast<double>(roots_.size() * (radices_.size() + 1)) * (chirp_.empty() ? 1.5 : 3);
}

Complex* Fft::RunPasses(Complex* from, Complex* to) const {
  size_t stride = 1;
  for (const int radix : radices_) {
    switch (radix) {
      case 2: RunPass<2>(from, to, roots_, stride); break;
      case 3: RunPass<3>(from, to, roots_, stride); break;
      case 4: RunPass<4>(from, to, roots_, stride); break;
      case 5: RunPass<5>(from, to, roots_, stride); break;
      default: RunPass<7>(from, to, roots_, stride);
    }
    std::swap(from, to);
    stride *= radix;
  }
  return from;
}

const Complex* Fft::Run(Complex* buffer) const {
  const size_t size = roots_.size();
  if (chirp_.empty()) return RunPasses(buffer, buffer + size);

  std::transform(chirp_.begin(), chirp_.end(), buffer, buffer, Times);
  std::fill(buffer + chirp_.size(), buffer + size, Complex());
  const Complex* spectrum = RunPasses(buffer, buffer + size);
  // Between two conjugations, the transform is its own inverse.
  for (size_t k = 0; k < size; ++k) buffer[k] = std::conj(Times(spectrum[k], chirp_spectrum_[k]));
  const Complex* convolution = RunPasses(buffer, buffer + size);
  for (size_t k = 0; k < chirp_.size(); ++k)
    buffer[k] = Times(std::conj(convolution[k]), chirp_[k]);
  return buffer;
}

}  // namespace headrace
