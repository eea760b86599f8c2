// The resize ops and their gradients. The host works out which old pixels make each new one along
// either axis, as for the CPU, and a thread combines those of one element.
#include "devices/common/resampling.h"
#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

// A kernel over the elements of the result, which has tables for the axes `down` and `across`.
class Resizing {
 public:
  explicit Resizing(const BindContext& b) : b_(b), text_(b, b.output(0).dtype) {
    text_.Input("x", 0).Output("y").Size("channels", b.output_shape(0).dim(3));
    text_.Size("old_rows", b.input_shape(0).dim(1)).Size("old_columns", b.input_shape(0).dim(2));
    text_.Size("rows", b.output_shape(0).dim(1)).Size("columns", b.output_shape(0).dim(2));
    text_.Define(
        "#define OLD(r, c) (T)x[((image * old_rows + (Index)(r)) * old_columns + (Index)(c)) * "
        "channels + i % channels]");
  }

  KernelText& text() { return text_; }

  template <typename T>
  void AddTable(std::string_view name, const std::vector<T>& entries) {
    text_.Reads(name, Place::Passed(kDTypeOf<T>));
    tables_.push_back(
        CopyTo(b_.memory(), {kDTypeOf<T>, {std::ssize(entries)}}, nullptr, entries.data()));
  }

  Kernel Bind(std::string_view body) const {
    const Launch launch = text_.ForEach(b_.output_shape(0).num_elements(), StrCat(R"(
const Index column = i / channels % columns, row = i / channels / columns % rows;
const Index image = i / channels / columns / rows;)",
                                                                                  body));
    std::vector<const void*> addresses;
    addresses.reserve(tables_.size());
    for (const Tensor& table : tables_) addresses.push_back(table.data());
    return [launch, addresses, kept = tables_](KernelContext& k) { launch.Run(&k, {addresses}); };
  }

 private:
  const BindContext& b_;
  KernelText text_;
  std::vector<Tensor> tables_;
};

Kernel BindWeighted(const BindContext& b, const Resampling& down, const Resampling& across,
                    float factor = 1) {
  Resizing resizing(b);
  for (const auto& [name, axis] : {std::pair{"down", &down}, {"across", &across}}) {
    std::vector<int64_t> starts = {0};
    std::vector<int64_t> sources;
    std::vector<float> weights;
    for (int64_t i = 0; i < axis->size(); ++i) {
      for (const auto [source, weight] : (*axis)[i]) {
        sources.push_back(source);
        weights.push_back(weight);
      }
      starts.push_back(std::ssize(sources));
    }
    resizing.AddTable(StrCat(name, "_starts"), starts);
    resizing.AddTable(StrCat(name, "_sources"), sources);
    resizing.AddTable(StrCat(name, "_weights"), weights);
  }
  resizing.text().Number("factor", b.output(0).dtype, factor);
  return resizing.Bind(R"(
T total = 0;
for (Index c = across_starts[column]; c < across_starts[column + 1]; ++c) {
  T sum = 0;
  for (Index r = down_starts[row]; r < down_starts[row + 1]; ++r)
    sum += OLD(down_sources[r], across_sources[c]) * down_weights[r];
  total += sum * across_weights[c];
}
y[i] = total * factor;)");
}

template <Resampling (*kMethod)(const PixelGrid&)>
Kernel BindResize(BindContext& b) {
  return BindWeighted(b, kMethod(GridOf(b, 1)), kMethod(GridOf(b, 2)));
}

template <Resampling (*kMethod)(const PixelGrid&)>
Kernel BindGradient(BindContext& b) {
  return BindWeighted(b, kMethod(GridOf(b, 1, true)).Transposed(),
                      kMethod(GridOf(b, 2, true)).Transposed());
}

Kernel BindArea(BindContext& b) {
  const PixelGrid down = GridOf(b, 1);
  const PixelGrid across = GridOf(b, 2);
  return BindWeighted(b, Resampling::Area(down), Resampling::Area(across),
                      1 / (down.scale() * across.scale()));
}

// Interpolates, where the others weigh, so that an even colour stays exactly as it is.
Kernel BindBilinear(BindContext& b) {
  Resizing resizing(b);
  for (const auto& [name, axis] : {std::pair{"down", 1}, {"across", 2}}) {
    const PixelGrid grid = GridOf(b, axis);
    std::vector<int64_t> ends;
    std::vector<float> fractions;
    ends.reserve(2 * grid.new_size());
    for (int64_t i = 0; i < grid.new_size(); ++i) {
      const auto [lower, upper, fraction] = grid.Neighbors(i);
      ends.insert(ends.end(), {lower, upper});
      fractions.push_back(fraction);
    }
    resizing.AddTable(name, ends);
    resizing.AddTable(StrCat(name, "_fractions"), fractions);
  }
  return resizing.Bind(R"(
T lines[2];
UNROLL for (int j = 0; j < 2; ++j) {
  const T left = OLD(down[2 * row + j], across[2 * column]);
  const T right = OLD(down[2 * row + j], across[2 * column + 1]);
  lines[j] = left + (right - left) * across_fractions[column];
}
y[i] = lines[0] + (lines[1] - lines[0]) * down_fractions[row];)");
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kPixelTypes = kGpuNumberTypes | DTypeSet{DType::kUInt8};
  kernels.Add("ResizeBilinear", kPixelTypes, BindBilinear);
  kernels.Add("ResizeBicubic", kPixelTypes, BindResize<Resampling::Cubic>);
  kernels.Add("ResizeArea", kPixelTypes, BindArea);
  kernels.Add("ResizeNearestNeighbor", kGpuFloatTypes, BindResize<Resampling::Nearest>);
  kernels.Add("ResizeBilinearGrad", kGpuFloatTypes, BindGradient<Resampling::Linear>);
  kernels.Add("ResizeBicubicGrad", kGpuFloatTypes, BindGradient<Resampling::Cubic>);
  kernels.Add("ResizeNearestNeighborGrad", kGpuFloatTypes, BindGradient<Resampling::Nearest>);
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
