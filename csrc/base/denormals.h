#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace headrace {

// While it lives, this thread's arithmetic reads and writes denormal numbers as zero, as
// TensorFlow's kernels do. Decaying values, such as Adam's moments, would otherwise slow some
// processors a hundredfold. Every thread that runs kernels holds one, so that all of them agree.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(ReadMode()) { WriteMode(saved_ | kFlushBits); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { WriteMode(saved_); }

 private:
#ifdef __x86_64__
  using Mode = uint32_t;
  static constexpr Mode kFlushBits = 0x8040;  // MXCSR's FTZ and DAZ
  static Mode ReadMode() { return _mm_getcsr(); }
  static void WriteMode(Mode mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  using Mode = uint64_t;
  static constexpr Mode kFlushBits = Mode{1} << 24;  // FPCR's FZ
  static Mode ReadMode() {
    Mode mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void WriteMode(Mode mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  using Mode = uint32_t;
  static constexpr Mode kFlushBits = 0;
  static Mode ReadMode() { return 0; }
  static void WriteMode(Mode /*mode*/) {}
#endif

  Mode saved_;
};

}  // namespace headrace
