// MatrixBandPart, as a stretch that is copied from each row.
#include <algorithm>
#include <cstring>

#include "devices/common/band.h"
#include "devices/cpu/rows.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindBandPart(BindContext& b) {
  const Band band(b);
  const int64_t all_rows = b.input_shape(0).num_elements() / band.columns;
  const Rows lines(b.input(0).dtype, band.columns);
  const auto size = static_cast<int64_t>(SizeOf(lines.dtype()));
  return [=](KernelContext& k) {
    k.pool().ParallelRanges(all_rows, 4 * lines.copy_nanos(), [&](int64_t first, int64_t last) {
      std::memset(lines.At(k.output(0), first), 0, (last - first) * lines.bytes());
      for (int64_t i = first; i < last; ++i) {
        const int64_t begin = std::clamp<int64_t>(i % band.rows - band.below, 0, band.columns);
        const int64_t end = std::min(i % band.rows + band.above + 1, band.columns);
        const int64_t offset = (i * band.columns + begin) * size;
        std::memcpy(k.output<char>(0) + offset, k.input<char>(0) + offset, (end - begin) * size);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatrixBandPart", "BatchMatrixBandPart"})
    kernels.Add(op, kPlainTypes, BindBandPart);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
