// Dilation2D, the greatest sum of an input and a tap of the filter in each window.
#include <algorithm>
#include <limits>
#include <type_traits>

#include "devices/cpu/images/images.h"

namespace headrace {
namespace {

enum class Result : uint8_t { kMaxima, kInputGradient, kFilterGradient };

// Where a window's first maximum is in the input and in the filter: -1 if it misses the image.
template <typename T>
struct Maximum {
  T value = std::numeric_limits<T>::lowest();
  int64_t input = -1;
  int64_t tap = -1;
};

template <typename T>
Maximum<T> FindMaximum(const SlidingWindow& window, const T* input, const T* filter, int64_t pixel,
                       int64_t channel) {
  const auto& [unused, y, x] = window.axes;
  const int64_t image = pixel / x.output / y.output;
  const int64_t top = pixel / x.output % y.output * y.stride - y.before;
  const int64_t left = pixel % x.output * x.stride - x.before;
  Maximum<T> best;
  for (int64_t i = 0; i < y.taps; ++i) {
    for (int64_t j = 0; j < x.taps; ++j) {
      const int64_t row = top + i * y.dilation;
      const int64_t column = left + j * x.dilation;
      if (row < 0 || row >= y.input || column < 0 || column >= x.input) continue;
      const int64_t at = ((image * y.input + row) * x.input + column) * window.channels + channel;
      const int64_t tap = (i * x.taps + j) * window.channels + channel;
      T value;
      if constexpr (std::is_integral_v<T>) {
        __builtin_add_overflow(input[at], filter[tap], &value);
      } else {
        value = input[at] + filter[tap];
      }
      if (value > best.value) best = {value, at, tap};
    }
  }
  return best;
}

template <typename T>
Kernel BindDilation(BindContext& b) {
  const SlidingWindow window = FilterWindow(b.node(), b.input_shape(0), b.input_shape(1));
  if (!window.is_spatial) throw Unimplemented("Strides and rates apply to space alone");
  const Result result = b.num_inputs() == 2             ? Result::kMaxima
                        : b.output_shape(0).rank() == 4 ? Result::kInputGradient
                                                        : Result::kFilterGradient;
  const int64_t pixels = window.OutputShape(1).num_elements();
  const double nanos = static_cast<double>(pixels * window.axes[1].taps * window.axes[2].taps);
  return [=, size = b.output_shape(0).num_elements()](KernelContext& k) {
    T* output = k.output<T>(0);
    std::fill_n(output, size, T{0});
    // Channels are independent in all three results.
    k.pool().ParallelRanges(window.channels, nanos, [&](int64_t begin, int64_t end) {
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        for (int64_t channel = begin; channel < end; ++channel) {
          const Maximum<T> best = FindMaximum(window, k.input<T>(0), k.input<T>(1), pixel, channel);
          const int64_t at = pixel * window.channels + channel;
          if (result == Result::kMaxima) {
            output[at] = best.value;
          } else if (best.input >= 0) {
            output[result == Result::kInputGradient ? best.input : best.tap] += k.input<T>(2)[at];
          }
        }
      }
    });
  };
}

template <typename... Integers>
void AddForIntegers(KernelRegistry& kernels) {
  (kernels.Add("Dilation2D", {kDTypeOf<Integers>}, BindDilation<Integers>), ...);
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"Dilation2D", "Dilation2DBackpropInput", "Dilation2DBackpropFilter"}) {
    AddFloatKernels<BindDilation<float>, BindDilation<double>>(kernels, op);
  }
  AddForIntegers<int8_t, uint8_t, int16_t, uint16_t, int32_t, int64_t>(kernels);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
