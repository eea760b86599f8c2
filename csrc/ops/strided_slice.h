// The meaning of a StridedSlice's inputs and masks, for shape functions and kernels alike.
#pragma once

#include <optional>
#include <vector>

#include "graph/node_info.h"

namespace headrace::array {

// The indices start, start + step... that a slice takes along one axis.
struct AxisRange {
  int64_t start = 0;
  int64_t count = kUnknownDim;
  int64_t step = 1;
};

struct ResolvedSlice {
  std::vector<AxisRange> ranges;  // one for each axis of the input
  Shape shape;                    // of the result: indexed axes are gone, and new ones added
};

// `input` must have a rank, and the three lists one length. `begin` and `end` may be unknown.
ResolvedSlice ResolveSlice(const NodeInfo& node, const Shape& input,
                           const std::optional<Dims>& begin, const std::optional<Dims>& end,
                           const Dims& strides);

}  // namespace headrace::array
