// Tracing the beams of a search back through their parents.
#include <algorithm>
#include <cstdint>

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindGatherTree(BindContext& b) {
  const Shape& shape = b.input_shape(0);
  return [steps = shape.dim(0), batch = shape.dim(1), width = shape.dim(2)](KernelContext& k) {
    const int32_t* ids = k.input<int32_t>(0);
    const int32_t* parents = k.input<int32_t>(1);
    const int32_t end_token = *k.input<int32_t>(3);
    int32_t* beams = k.output<int32_t>(0);
    for (int64_t row = 0; row < batch; ++row) {
      const int64_t length = std::clamp<int64_t>(k.input<int32_t>(2)[row], 0, steps);
      const auto at = [&](int64_t time, int64_t beam) {
        return (time * batch + row) * width + beam;
      };
      for (int64_t beam = 0; beam < width; ++beam) {
        int64_t parent = beam;
        int64_t end = length;
        for (int64_t time = length - 1; time >= 0; --time) {
          if (parent < 0 || parent >= width) {
            throw InvalidArgument("Saw invalid parent id ", parent, " at (batch, time, beam) == (",
                                  row, ", ", time, ", ", beam, ")");
          }
          beams[at(time, beam)] = ids[at(time, parent)];
          if (beams[at(time, beam)] == end_token) end = time;
          parent = parents[at(time, parent)];
        }
        for (int64_t time = end; time < steps; ++time) beams[at(time, beam)] = end_token;
      }
    }
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("GatherTree", {DType::kInt32}, BindGatherTree);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
