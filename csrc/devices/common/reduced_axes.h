// Which axes of input 0 an op reduces: 1 for each that it does, and 0 for the rest.
#pragma once

#include "devices/kernel.h"

namespace headrace {

// Those that input 1 lists.
inline Dims NamedAxes(const BindContext& b) {
  const int rank = b.input_shape(0).rank();
  Dims is_reduced(rank);
  for (const int64_t axis : b.input_value(1).ToInts()) is_reduced[CanonicalAxis(axis, rank)] = 1;
  return is_reduced;
}

inline Dims AllButChannels(const BindContext& b) {
  const int rank = b.input_shape(0).rank();
  Dims is_reduced(rank, 1);
  is_reduced[b.attr("data_format").AsString() == "NCHW" ? 1 : rank - 1] = 0;
  return is_reduced;
}

}  // namespace headrace
