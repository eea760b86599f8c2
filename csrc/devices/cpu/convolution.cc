// Convolutions of every rank, plain, grouped and depthwise, and their gradients.
#include <memory>
#include <type_traits>

#include "devices/common/windows.h"
#include "devices/cpu/convolution_method.h"
#include "devices/cpu/images/images.h"
#include "devices/derived_cache.h"

namespace headrace {
namespace {

// Tells apart the packed forms of one filter, which depend on the pass, the method and the phases.
uint64_t PackedLayout(const Convolution& conv, ConvolutionPass pass, bool is_winograd) {
  uint64_t hash = 1 + 2 * static_cast<uint64_t>(pass) + (is_winograd ? 1 : 0);
  const auto mix = [&](const Dims& values) {
    for (const int64_t value : values) hash = (hash ^ hash >> 29 ^ value) * 0x9E3779B97F4A7C15;
  };
  mix({conv.groups, conv.inputs, conv.outputs});
  for (const WindowAxis& axis : conv.window.axes) {
    mix({axis.taps});
    if (pass != ConvolutionPass::kToInput) continue;
    mix({axis.stride, axis.dilation, axis.before, std::min(axis.input, axis.stride)});
  }
  return hash;
}

template <typename T, ConvolutionPass kPass>
Kernel BindConvolution(BindContext& b) {
  constexpr bool kToInput = kPass == ConvolutionPass::kToInput;
  constexpr bool kToFilter = kPass == ConvolutionPass::kToFilter;
  constexpr int kA = kToInput ? 2 : 0;
  constexpr int kB = kToFilter ? 2 : 1;
  const Convolution conv =
      ResolvePass(b.node(), kToInput ? b.output_shape(0) : b.input_shape(0),
                  kToFilter ? b.output_shape(0) : b.input_shape(1),
                  kPass == ConvolutionPass::kForward ? b.output_shape(0) : b.input_shape(2));
  if (b.input_shape(kA).num_elements() == 0 || b.input_shape(kB).num_elements() == 0) {
    return BindZeros(b);
  }

  std::shared_ptr<const ConvolutionMethod<T>> method;
  if constexpr (std::is_same_v<T, float>) {
    method = WinogradMethod(conv, kPass, b.pool().intra_op_threads());
  }
  const uint64_t layout = PackedLayout(conv, kPass, method != nullptr);
  if (method == nullptr) method = DirectMethod<T>(conv, kPass);
  const std::shared_ptr<DerivedCache> cache = kToFilter ? nullptr : b.derived(kB);
  const int64_t packed_at = CeilToMultiple(method->scratch_bytes(), kAlignment);
  b.ReserveScratch(packed_at + (cache == nullptr ? method->packed_bytes() : 0));

  const Kernel kernel = [=](KernelContext& k) {
    const auto pack = [&](void* packed) {
      method->Pack(k.input<T>(kB), static_cast<T*>(packed), k.scratch<T>(), k.pool());
    };
    const void* packed = k.input(kB);
    std::shared_ptr<const void> cached;
    if (method->packed_bytes() > 0 && cache != nullptr) {
      cached = cache->Get(layout, method->packed_bytes(), pack);
      packed = cached.get();
    } else if (method->packed_bytes() > 0) {
      pack(k.scratch<char>() + packed_at);
      packed = k.scratch<char>() + packed_at;
    }
    method->Run(k.input<T>(kA), static_cast<const T*>(packed), k.output<T>(0), k.scratch<T>(),
                k.pool());
  };
  return kToFilter ? WithChannelsLast(b, {kA, kB}, kernel, false)
                   : WithChannelsLast(b, {kA}, kernel);
}

template <ConvolutionPass kPass>
void AddPass(KernelRegistry& kernels, std::initializer_list<const char*> ops) {
  for (const char* op : ops) {
    AddFloatKernels<BindConvolution<float, kPass>, BindConvolution<double, kPass>>(kernels, op);
  }
}

void AddKernels(KernelRegistry& kernels) {
  AddPass<ConvolutionPass::kForward>(kernels, {"Conv2D", "Conv3D", "DepthwiseConv2dNative"});
  AddPass<ConvolutionPass::kToInput>(
      kernels, {"Conv2DBackpropInput", "Conv3DBackpropInput", "Conv3DBackpropInputV2",
                "DepthwiseConv2dNativeBackpropInput"});
  AddPass<ConvolutionPass::kToFilter>(
      kernels, {"Conv2DBackpropFilter", "Conv3DBackpropFilter", "Conv3DBackpropFilterV2",
                "DepthwiseConv2dNativeBackpropFilter"});
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
