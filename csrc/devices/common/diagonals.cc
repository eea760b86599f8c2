// Kernels that read or write the diagonals of matrices.
#include <algorithm>
#include <string>

#include "devices/common/copies.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Calls visit(in_matrices, in_packed) with two windows on each diagonal that input `k` names, or
// on the main one for an op that lacks that input.
void ForEachDiagonal(const BindContext& b, int k, const Shape& matrices, const Shape& packed,
                     FunctionRef<void(const Window&, const Window&)> visit) {
  const Dims ends = k < b.num_inputs() ? b.input_value(k).ToInts() : Dims{0};
  const int64_t count = matrices.Slice(0, -2).num_elements();
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  for (int64_t d = ends[0]; d <= ends.back(); ++d) {
    const int64_t row = std::max<int64_t>(-d, 0);
    const int64_t column = std::max<int64_t>(d, 0);
    const Dims sizes = {count, std::min(rows - row, columns - column)};
    visit({sizes, {rows * columns, columns + 1}, row * columns + column},
          {sizes, {packed.num_elements() / count, 1}, (ends.back() - d) * packed.dim(-1)});
  }
}

// Starts by filling the output with the scalar input `padding`, or with zeros if the op lacks it.
Copies Padded(const BindContext& b, int padding) {
  Copies copies(b);
  copies.Add(padding < b.num_inputs() ? padding : Copies::kConstant, {},
             Window::Of(b.output_shape(0)));
  return copies;
}

Window MainDiagonal(int64_t size) { return {{size}, {size + 1}}; }

Kernel BindDiag(BindContext& b) {
  const int64_t size = b.input_shape(0).num_elements();
  return Padded(b, 1).Add(0, Window::Of(Dims{size}), MainDiagonal(size)).Bind();
}

Kernel BindDiagPart(BindContext& b) {
  return Copies(b).Read(0, MainDiagonal(b.output_shape(0).num_elements())).Bind();
}

Kernel BindMatrixDiag(BindContext& b) {
  Copies copies = Padded(b, 4);
  ForEachDiagonal(b, 1, b.output_shape(0), b.input_shape(0),
                  [&](const Window& line, const Window& row) { copies.Add(0, row, line); });
  return copies.Bind();
}

Kernel BindMatrixDiagPart(BindContext& b) {
  Copies copies = b.num_inputs() == 1 ? Copies(b) : Padded(b, 2);
  ForEachDiagonal(b, 1, b.input_shape(0), b.output_shape(0),
                  [&](const Window& line, const Window& row) { copies.Add(0, line, row); });
  return copies.Bind();
}

Kernel BindMatrixSetDiag(BindContext& b) {
  Copies copies(b);
  copies.Read(0, Window::Of(b.input_shape(0)));
  ForEachDiagonal(b, 2, b.output_shape(0), b.input_shape(1),
                  [&](const Window& line, const Window& row) { copies.Add(1, row, line); });
  return copies.Bind();
}

void AddKernels(KernelRegistry& kernels, DTypeSet dtypes) {
  kernels.Add("Diag", dtypes, BindDiag);
  kernels.Add("DiagPart", dtypes, BindDiagPart);
  for (const std::string prefix : {"", "Batch"}) {
    kernels.Add(prefix + "MatrixDiag", dtypes, BindMatrixDiag);
    kernels.Add(prefix + "MatrixDiagPart", dtypes, BindMatrixDiagPart);
    kernels.Add(prefix + "MatrixSetDiag", dtypes, BindMatrixSetDiag);
  }
  kernels.Add("MatrixDiagV2", dtypes, BindMatrixDiag);
  kernels.Add("MatrixDiagPartV2", dtypes, BindMatrixDiagPart);
  kernels.Add("MatrixSetDiagV2", dtypes, BindMatrixSetDiag);
}

const KernelFamily kCpuFamily(kCpu,
                              [](KernelRegistry& kernels) { AddKernels(kernels, kPlainTypes); });
const KernelFamily kGpuFamily(kGpu,
                              [](KernelRegistry& kernels) { AddKernels(kernels, kGpuTypes); });

}  // namespace
}  // namespace headrace
