// The kernels are in headers so that each instruction set parses Eigen once for all of them.

#include "devices/cpu/simd/windowed.h"

#include "devices/cpu/simd/channel_kernels.h"
#include "devices/cpu/simd/gathered_kernels.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/simd/winograd_kernels.h"

namespace headrace::simd {
namespace {

template <typename T>
constexpr WindowedKernelsOf<T> kKernelsOf = {
    .lanes = kLanes<T>,
    .panel_width = kGatheredPackets * kLanes<T>,
    .multiply = MultiplyGathered<T, false>,
    .multiply_by_dots = MultiplyGathered<T, true>,
    .multiply_lanewise = MultiplyLanewise<T>,
    .pooling = {PoolMax<T>, PoolSum<T>, SpreadToTaps<T>, RouteToMaxima<T>},
    .batch_norm = {SumColumns<T>, CombineColumns<T>},
    .normalize_response = NormalizeResponse<T>,
    .response_gradient = ResponseGradient<T>,
};

}  // namespace

const WindowedKernels* GetWindowedKernels() {
  static constexpr WindowedKernels kKernels = {kKernelsOf<float>, kKernelsOf<double>,
                                               WinogradOf<6, 2>(), WinogradOf<8, 4>()};
  return &kKernels;
}

}  // namespace headrace::simd
