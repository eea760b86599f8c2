// Moving blocks of images between their space, their batch and their depth.
#include <array>

#include "devices/common/copies.h"
#include "devices/kernel_registry.h"
#include "ops/sliding_window.h"

namespace headrace {
namespace {

// The blocks' sizes, and the margins before and after each axis of the images.
struct Blocking {
  explicit Blocking(const BindContext& b)
      : sizes(b.num_inputs() == 2 ? Dims(2, b.attr("block_size").AsInt())
                                  : b.input_value(1).ToInts()),
        before(b.input_shape(0).rank()),
        after(before) {
    const Dims margins = b.input_value(b.num_inputs() - 1).ToInts();
    for (size_t i = 0; i < sizes.size(); ++i) {
      before[i + 1] = margins[2 * i];
      after[i + 1] = margins[2 * i + 1];
    }
  }

  Dims WithMargins(const Shape& images) const {
    Dims grown = images.dims();
    for (int i = 0; i < images.rank(); ++i)
      grown[i] = AddDims(grown[i], AddDims(before[i], after[i]));
    return grown;
  }

  // The images among their margins.
  Window Interior(const Shape& images) const {
    Window window = Window::Of(WithMargins(images));
    for (int i = 0; i < images.rank(); ++i) window = window.Sliced(i, before[i], images.dim(i));
    return window;
  }

  // The elements of whole images, by their place in the block and then as in the batched form.
  Window Batched(Window images) const {
    Window result;
    for (int i = 0; i < std::ssize(sizes); ++i) {
      result.sizes.push_back(sizes[i]);
      result.strides.push_back(images.strides[i + 1]);
      images = images.Sliced(i + 1, 0, images.sizes[i + 1] / sizes[i], sizes[i]);
    }
    result.sizes.append(images.sizes);
    result.strides.append(images.strides);
    return result;
  }

  Dims sizes;
  Dims before;
  Dims after;
};

Kernel BindSpaceToBatch(BindContext& b) {
  const Blocking blocking(b);
  const Shape& shape = b.input_shape(0);
  const Dims padded = blocking.WithMargins(shape);
  const Window batched = blocking.Batched(Window::Of(padded));
  if (padded == shape.dims()) return Copies(b).Read(0, batched).Bind();
  b.ReserveScratch(b.output(0).bytes());
  return Copies(b)
      .Add(Copies::kConstant, {}, Window::Of(padded), Copies::kScratch)
      .Add(0, Window::Of(shape), blocking.Interior(shape), Copies::kScratch)
      .Read(Copies::kScratch, batched)
      .Bind();
}

Kernel BindBatchToSpace(BindContext& b) {
  const Blocking blocking(b);
  const Shape& shape = b.output_shape(0);
  const Dims uncropped = blocking.WithMargins(shape);
  const Window batched = blocking.Batched(Window::Of(uncropped));
  if (uncropped == shape.dims()) return Copies(b).Add(0, Window::Of(batched.sizes), batched).Bind();
  b.ReserveScratch(b.input(0).bytes());
  return Copies(b)
      .Add(0, Window::Of(batched.sizes), batched, Copies::kScratch)
      .Read(Copies::kScratch, blocking.Interior(shape))
      .Bind();
}

// The elements of the spacious form in the order of the deep one.
Window InDepthOrder(const BindContext& b, const Shape& spacious) {
  const int64_t side = b.attr("block_size").AsInt();
  const bool channels_first = HasChannelsFirst(b.node());
  Dims split = spacious.dims();
  for (const int axis : channels_first ? std::array{3, 2} : std::array{2, 1}) {
    split[axis] /= side;
    split.insert(axis + 1, side);
  }
  const Window whole = Window::Of(split);
  Window permuted;
  for (const int64_t axis : channels_first ? Dims{0, 3, 5, 1, 2, 4} : Dims{0, 1, 3, 2, 4, 5}) {
    permuted.sizes.push_back(whole.sizes[axis]);
    permuted.strides.push_back(whole.strides[axis]);
  }
  return permuted;
}

Kernel BindSpaceToDepth(BindContext& b) {
  return Copies(b).Read(0, InDepthOrder(b, b.input_shape(0))).Bind();
}

Kernel BindDepthToSpace(BindContext& b) {
  const Window to = InDepthOrder(b, b.output_shape(0));
  return Copies(b).Add(0, Window::Of(to.sizes), to).Bind();
}

void AddKernels(KernelRegistry& kernels, DTypeSet plain, DTypeSet all) {
  for (const char* op : {"SpaceToBatch", "SpaceToBatchND"})
    kernels.Add(op, plain, BindSpaceToBatch);
  for (const char* op : {"BatchToSpace", "BatchToSpaceND"})
    kernels.Add(op, plain, BindBatchToSpace);
  kernels.Add("SpaceToDepth", all, BindSpaceToDepth);
  kernels.Add("DepthToSpace", all, BindDepthToSpace);
}

const KernelFamily kCpuFamily(kCpu, [](KernelRegistry& kernels) {
  AddKernels(kernels, kPlainTypes, kAllTypes);
});
const KernelFamily kGpuFamily(kGpu, [](KernelRegistry& kernels) {
  AddKernels(kernels, kGpuTypes, kGpuTypes);
});

}  // namespace
}  // namespace headrace
