// MatMul and its batched forms: by cuBLAS or CLBlast, or else by a kernel of our own.
#include <algorithm>

#include "devices/gpu/kernels/implicit_product.h"
#include "devices/kernel_registry.h"
#include "devices/window.h"

namespace headrace::gpu {
namespace {

// In multiply-adds. A smaller product is over in the time that a launch takes, and a library takes
// far longer to start than a small program runs.
constexpr int64_t kLeastForLibrary = int64_t{1} << 20;

// A product of this size keeps a fast GPU busy for about as long as the next takes to launch.
constexpr int64_t kLeastForOwnCall = int64_t{1} << 27;

// The axes of the batch, with the steps of `a` as `from_step` and those of `b` as `to_step`.
std::vector<CopyAxis> BatchAxes(const BindContext& b) {
  const Dims batch = b.output_shape(0).Slice(0, -2).dims();
  const auto matrices = [&](const Shape& shape) {
    Window window = Window::Of(shape.Slice(0, -2));
    for (int64_t& stride : window.strides) stride *= shape.Slice(-2).num_elements();
    return window.BroadcastTo(batch);
  };
  return CollapseAxes(matrices(b.input_shape(0)), matrices(b.input_shape(1)), 1);
}

Product ProductOf(const BindContext& b) {
  const auto& [dtype, shape] = b.output(0);
  const bool is_batched = b.node().attrs.Find("adj_x") != nullptr;
  const bool transposes_a = b.attr(is_batched ? "adj_x" : "transpose_a").AsBool();
  return {.dtype = dtype,
          .rows = shape.dim(-2),
          .columns = shape.dim(-1),
          .depth = b.input_shape(0).dim(transposes_a ? -2 : -1),
          .transposes_a = transposes_a,
          .transposes_b = b.attr(is_batched ? "adj_y" : "transpose_b").AsBool(),
          .adds_to_c = b.node().is(Trait::kAccumulates),
          .count = shape.Slice(0, -2).num_elements()};
}

double WorkOf(const Product& p) {
  return static_cast<double>(p.count * p.rows * p.columns) * static_cast<double>(p.depth);
}

// A call of the library for each `pair` along `axis`.
Kernel BindCalls(Stream& stream, const Product& pair, CopyAxis axis) {
  return [&stream, pair, axis, size = SizeOf(pair.dtype)](KernelContext& k) {
    for (int64_t i = 0; i < axis.count; ++i) {
      stream.Multiply(pair, k.input<char>(0) + i * axis.from_step * size,
                      k.input<char>(1) + i * axis.to_step * size,
                      k.output<char>(0) + i * pair.rows * pair.columns * size);
    }
  };
}

Kernel BindOwnKernel(BindContext& b, const Product& p, std::vector<CopyAxis> axes) {
  if (axes.empty()) axes.emplace_back();
  KernelText text(b, p.dtype);
  text.Input("a", 0)
      .Size("a_row", p.transposes_a ? 1 : p.depth)
      .Size("a_k", p.transposes_a ? p.rows : 1);
  text.Input("b", 1)
      .Size("b_column", p.transposes_b ? p.depth : 1)
      .Size("b_k", p.transposes_b ? 1 : p.columns);
  std::vector<std::string> sizes;
  std::string in_a = "row * a_row + k * a_k";
  std::string in_b = "column * b_column + k * b_k";
  for (size_t i = 0; i < axes.size(); ++i) {
    text.Size(sizes.emplace_back(StrCat("size", i)), axes[i].count);
    text.Size(StrCat("a_step", i), axes[i].from_step).Size(StrCat("b_step", i), axes[i].to_step);
    in_a += StrCat(" + at", i, " * a_step", i);
    in_b += StrCat(" + at", i, " * b_step", i);
  }
  const std::string find_matrix = Unravel("batch", "at", sizes);
  return ImplicitProduct{.count = p.count,
                         .rows = p.rows,
                         .columns = p.columns,
                         .depth = p.depth,
                         .load_a = StrCat(find_matrix, "value = a[", in_a, "];"),
                         .load_b = StrCat(find_matrix, "value = b[", in_b, "];"),
                         .a_runs_in_depth = !p.transposes_a,
                         .b_runs_in_depth = p.transposes_b,
                         .target = "(batch * rows + row) * columns + column",
                         .adds_to_output = p.adds_to_c}
      .Bind(b, text);
}

Kernel BindMatMul(BindContext& b) {
  Product product = ProductOf(b);
  std::vector<CopyAxis> axes = BatchAxes(b);
  // A batch times one matrix is one tall product.
  if (axes.size() == 1 && axes[0].to_step == 0 && !product.transposes_a) {
    product.rows *= std::exchange(product.count, 1);
    axes.clear();
  }
  Stream& stream = Share::Of(b).stream();
  const bool repeats_none = std::ranges::all_of(
      axes, [](const CopyAxis& axis) { return axis.from_step != 0 && axis.to_step != 0; });
  if (repeats_none && WorkOf(product) >= kLeastForLibrary && stream.CanMultiply(product)) {
    return [product, &stream](KernelContext& k) {
      stream.Multiply(product, k.input(0), k.input(1), k.output(0));
    };
  }
  Product pair = product;
  pair.count = 1;
  if (axes.size() == 1 && WorkOf(pair) >= kLeastForOwnCall && stream.CanMultiply(pair))
    return BindCalls(stream, pair, axes[0]);
  return BindOwnKernel(b, product, axes);
}

Kernel BindAddMatMul(BindContext& b) {
  return [add = BindMatMul(b), memory = b.memory(), bytes = b.output(0).bytes()](KernelContext& k) {
    memory->Copy(k.output(0), k.input(2), bytes);
    add(k);
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatMul", "BatchMatMul", "BatchMatMulV2"})
    kernels.Add(op, kGpuFloatTypes, BindMatMul);
  kernels.Add("_AddMatMul", kGpuFloatTypes, BindAddMatMul);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
