// Kernels of the ops that PileProducts makes.
#include <cstring>

#include "devices/cpu/multiplier.h"
#include "devices/cpu/parallel_copy.h"
#include "devices/kernel_registry.h"
#include "devices/product_pile.h"

namespace headrace {
namespace {

ProductPile PileOf(const Shape& total) { return {total.dim(0), total.dim(1)}; }

GemmShape ProductOf(const ProductPile& pile, int64_t depth) {
  return {.rows = pile.rows,
          .depth = depth,
          .columns = pile.columns,
          .transpose_a = true,
          .adds_to_c = true};
}

template <typename T>
Kernel BindStart(BindContext& b) {
  return [pile = PileOf(b.input_shape(0)), bytes = b.input(0).bytes()](KernelContext& k) {
    CopyInParallel(k.output(0), k.input(0), bytes, k.pool());
    k.output<T>(0)[pile.depth_offset()] = 0;
  };
}

template <typename T>
Kernel BindAdd(BindContext& b) {
  const ProductPile pile = {b.input_shape(0).dim(1), b.input_shape(1).dim(1)};
  const int64_t step = b.input_shape(0).dim(0);
  const int64_t full = ProductPile::kCapacity / step * step;
  const Multiplier<T> multiplier(ProductOf(pile, full), 1, b.pool().intra_op_threads());
  b.ReserveScratch(multiplier.scratch_bytes());
  return [pile, step, full, multiplier](KernelContext& k) {
    T* const total = k.output<T>(0);
    if (total != k.input(2)) std::memcpy(total, k.input(2), pile.size() * sizeof(T));
    T* const left = total + pile.a_offset();
    T* const right = total + pile.b_offset();
    const auto depth = static_cast<int64_t>(total[pile.depth_offset()]);
    CopyInParallel(left + depth * pile.rows, k.input(0), step * pile.rows * sizeof(T), k.pool());
    CopyInParallel(right + depth * pile.columns, k.input(1), step * pile.columns * sizeof(T),
                   k.pool());
    total[pile.depth_offset()] = static_cast<T>((depth + step) % full);
    if (depth + step < full) return;
    multiplier.Run([&](int64_t) { return GemmOperands<T>{left, right, total}; }, k.scratch<T>(),
                   k.pool());
  };
}

template <typename T>
Kernel BindFinish(BindContext& b) {
  return [pile = PileOf(b.output_shape(0)), bytes = b.output(0).bytes()](KernelContext& k) {
    const T* const piled = k.input<T>(0);
    CopyInParallel(k.output(0), piled, bytes, k.pool());
    const auto depth = static_cast<int64_t>(piled[pile.depth_offset()]);
    if (depth == 0) return;
    const Multiplier<T> multiplier(ProductOf(pile, depth), 1, k.pool().intra_op_threads());
    const std::shared_ptr<void> scratch = AllocateBytes(multiplier.scratch_bytes());
    const GemmOperands<T> operands = {piled + pile.a_offset(), piled + pile.b_offset(),
                                      k.output<T>(0)};
    multiplier.Run([&](int64_t) { return operands; }, static_cast<T*>(scratch.get()), k.pool());
  };
}

template <typename T>
void AddKernelsFor(KernelRegistry& kernels) {
  kernels.Add("_StartPile", {kDTypeOf<T>}, BindStart<T>);
  kernels.Add("_PileProduct", {kDTypeOf<T>}, BindAdd<T>);
  kernels.Add("_FinishPile", {kDTypeOf<T>}, BindFinish<T>);
}

void AddKernels(KernelRegistry& kernels) {
  AddKernelsFor<float>(kernels);
  AddKernelsFor<double>(kernels);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
