// Patches of images, as one strided copy of the padded input.
#include "devices/cpu/images/images.h"

namespace headrace {
namespace {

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
  b.ReserveScratch(pad.bytes());
  return [pad, copy = StridedCopy(b.output(0).dtype, patches, Window::Of(patches.sizes))](
             KernelContext& k) {
    copy(pad(k.input(0), k.scratch(), k.pool()), k.output(0), k.pool());
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ExtractImagePatches", kRealTypes, BindPatches);
  kernels.Add("ExtractVolumePatches", kRealTypes, BindPatches);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
