// MatrixBandPart, with a thread for each element.
#include "devices/common/band.h"
#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

Kernel BindBandPart(BindContext& b) {
  const Band band(b);
  KernelText text(b, b.output(0).dtype);
  text.Input("x", 0).Output("y").Size("rows", band.rows).Size("columns", band.columns);
  text.Size("below", band.below).Size("above", band.above);
  return text.ForEach(b.input_shape(0).num_elements(), R"(
const Index diagonal = i % columns - i / columns % rows;
y[i] = diagonal >= -below && diagonal <= above ? x[i] : 0;)");
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatrixBandPart", "BatchMatrixBandPart"})
    kernels.Add(op, kGpuTypes, BindBandPart);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
