// The discrete Fourier transform of one sequence, in O(n log n) for every length.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace headrace {

class Fft {
 public:
  using Complex = std::complex<double>;

  // `length` is positive.
  explicit Fft(int64_t length);

  // In elements.
  int64_t buffer_size() const { return 2 * std::ssize(roots_); }
  double nanos() const;

  // Transforms the sequence at the start of `buffer`, and returns where in it the result lies.
  // That is sum(x[j] exp(-2 pi i jk / n)) for each k.
  const Complex* Run(Complex* buffer) const;

 private:
  // For the length of `roots_`. It leaves the result in one of the two, and returns that.
  Complex* RunPasses(Complex* from, Complex* to) const;

  std::vector<Complex> roots_;  // of unity, as many as a length that has small factors alone
  std::vector<int> radices_;    // those factors
  // Any other length is transformed as a convolution with a chirp (Bluestein's method).
  std::vector<Complex> chirp_;
  std::vector<Complex> chirp_spectrum_;
};

}  // namespace headrace
