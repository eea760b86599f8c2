#pragma once

#include <algorithm>
#include <cstdint>

namespace headrace {

constexpr int64_t DivideUp(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t b) { return DivideUp(a, b) * b; }

// An axis, cut into blocks of nearly equal numbers of whole units.
struct Cuts {
  int64_t size = 0;
  int64_t unit = 1;
  int64_t blocks = 1;

  int64_t units() const { return DivideUp(size, unit); }
  int64_t longest() const { return DivideUp(units(), blocks) * unit; }
  // The longer blocks are spread out, since each thread takes a run of them.
  int64_t start(int64_t block) const {
    return std::min(size, (units() / blocks * block + units() % blocks * block / blocks) * unit);
  }

  // Into blocks of at most `max_units`, which that many `parts` can share evenly.
  void Cut(int64_t parts, int64_t max_units) {
    blocks = std::min(units(), RoundUp(DivideUp(units(), max_units), parts));
  }
};

}  // namespace headrace
