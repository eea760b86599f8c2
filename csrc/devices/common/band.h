// The part of each matrix that MatrixBandPart keeps.
#pragma once

#include "devices/kernel.h"

namespace headrace {

struct Band {
  explicit Band(const BindContext& b)
      : rows(b.input_shape(0).WithRankAtLeast(2).dim(-2)),
        columns(b.input_shape(0).dim(-1)),
        below(Width(b, 1, "num_lower", rows)),
        above(Width(b, 2, "num_upper", columns)) {}

  int64_t rows;
  int64_t columns;
  // How many diagonals on each side of the main one.
  int64_t below;
  int64_t above;

 private:
  // A negative count keeps all.
  static int64_t Width(const BindContext& b, int input, const char* name, int64_t limit) {
    b.input_shape(input).WithRank(0);
    const int64_t width = b.input_value(input).ToInts()[0];
    if (width > limit) throw InvalidArgument(name, " must be at most ", limit, ", but is ", width);
    return width < 0 ? limit : width;
  }
};

}  // namespace headrace
