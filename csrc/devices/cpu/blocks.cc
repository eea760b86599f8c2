// Blocks and patches of images, each as one strided copy of the padded input.
#include <array>
#include <utility>

#include "devices/common/copies.h"
#include "devices/cpu/images/images.h"

namespace headrace {
namespace {

Kernel ReadPadded(BindContext& b, PaddedCopy pad, const Window& from) {
  b.ReserveScratch(pad.bytes());
  return [pad = std::move(pad),
          copy = StridedCopy(b.output(0).dtype, from, Window::Of(from.sizes))](KernelContext& k) {
    copy(pad(k.input(0), k.scratch(), k.pool()), k.output(0), k.pool());
  };
}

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
  const PaddedCopy pad(b.input(0).dtype, b.input_shape(0).dims(), blocking.before, blocking.after);
  return ReadPadded(b, pad, blocking.Batched(pad.padded()));
}

Kernel BindBatchToSpace(BindContext& b) {
  const Blocking blocking(b);
  const auto& [dtype, shape] = b.output(0);
  Dims uncropped = shape.dims();
  for (int i = 0; i < shape.rank(); ++i) uncropped[i] += blocking.before[i] + blocking.after[i];
  Window kept = Window::Of(uncropped);
  const Window batched = blocking.Batched(kept);
  if (uncropped == shape.dims()) return Copies(b).Add(0, Window::Of(batched.sizes), batched).Bind();
  for (int i = 0; i < shape.rank(); ++i) kept = kept.Sliced(i, blocking.before[i], shape.dim(i));
  b.ReserveScratch(b.input(0).bytes());
  return [interleave = StridedCopy(dtype, Window::Of(batched.sizes), batched),
          crop = StridedCopy(dtype, kept, Window::Of(shape))](KernelContext& k) {
    interleave(k.input(0), k.scratch(), k.pool());
    crop(k.scratch(), k.output(0), k.pool());
  };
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

Kernel BindPatches(BindContext& b) {
  const SlidingWindow window =
      ListedWindow(b.node(), b.input_shape(0), Dims(b.attr("ksizes").AsInts()),
                   Dims(b.attr("strides").AsInts()));
  if (!window.is_spatial) throw Unimplemented("Patches extend over space alone");
  const PaddedCopy pad = PadForWindow(b.input(0).dtype, window);
  Window patches = WindowOrigins(window, pad.padded());
  const Window taps = WindowTaps(window, pad.padded(), window.channels);
  patches.sizes.append(taps.sizes);
  patches.strides.append(taps.strides);
  return ReadPadded(b, pad, patches);
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"SpaceToBatch", "SpaceToBatchND"})
    kernels.Add(op, kPlainTypes, BindSpaceToBatch);
  for (const char* op : {"BatchToSpace", "BatchToSpaceND"})
    kernels.Add(op, kPlainTypes, BindBatchToSpace);
  kernels.Add("SpaceToDepth", kAllTypes, BindSpaceToDepth);
  kernels.Add("DepthToSpace", kAllTypes, BindDepthToSpace);
  kernels.Add("ExtractImagePatches", kRealTypes, BindPatches);
  kernels.Add("ExtractVolumePatches", kRealTypes, BindPatches);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
