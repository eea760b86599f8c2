// Maxima and averages over windows, and their gradients.
#include <algorithm>

#include "devices/cpu/pooling/pool_windows.h"
#include "devices/cpu/rows.h"

namespace headrace {
namespace {

using simd::WindowRun;

template <typename T>
Kernel BindMaxPool(BindContext& b) {
  return WithChannelsLast(b, {0},
                          [windows = PoolWindows::Of(b, b.input_shape(0)),
                           max = WindowedKernels<T>().pooling.max](KernelContext& k) {
                            windows.Gather(k.pool(),
                                           [&](const WindowRun& run, int64_t x, int64_t y) {
                                             max(run, k.input<T>(0) + x, k.output<T>(0) + y);
                                           });
                          });
}

template <typename T>
Kernel BindAvgPool(BindContext& b) {
  return WithChannelsLast(
      b, {0},
      [windows = PoolWindows::Of(b, b.input_shape(0)),
       sum = WindowedKernels<T>().pooling.sum](KernelContext& k) {
        windows.Gather(k.pool(), [&](const WindowRun& run, int64_t x, int64_t y) {
          sum(run, k.input<T>(0) + x, static_cast<T>(run.num_taps), k.output<T>(0) + y);
        });
      });
}

template <typename T>
Kernel BindAvgPoolGrad(BindContext& b) {
  return WithChannelsLast(
      b, {1},
      [windows = PoolWindows::Of(b, b.output_shape(0)),
       spread = WindowedKernels<T>().pooling.spread](KernelContext& k) {
        windows.Scatter(k.output<T>(0), k.pool(), [&](const WindowRun& run, int64_t x, int64_t y) {
          spread(run, k.input<T>(1) + y, static_cast<T>(run.num_taps), k.output<T>(0) + x);
        });
      });
}

template <typename T>
Kernel BindMaxPoolGrad(BindContext& b) {
  if (b.input(0).dtype != b.input(2).dtype) {
    throw Unimplemented("The gradient must have the dtype of the input");
  }
  // In three dimensions, TensorFlow gives the whole gradient to every near tie.
  const T tolerance = b.input_shape(0).rank() == 5 ? static_cast<T>(1e-5) : 0;
  return WithChannelsLast(
      b, {0, 1, 2},
      [=, windows = PoolWindows::Of(b, b.input_shape(0)),
       route = WindowedKernels<T>().pooling.route](KernelContext& k) {
        windows.Scatter(k.output<T>(0), k.pool(), [&](const WindowRun& run, int64_t x, int64_t y) {
          route(run, k.input<T>(0) + x, k.input<T>(1) + y, k.input<T>(2) + y, tolerance,
                k.output<T>(0) + x);
        });
      });
}

// Calls found(output, input) with the offset of each window's first maximum.
template <typename T>
void FindMaxima(const PoolWindows& windows, const T* images, ThreadPool& pool,
                FunctionRef<void(int64_t, int64_t)> found) {
  windows.Gather(pool, [&](const WindowRun& run, int64_t x, int64_t y) {
    for (int64_t i = 0; i < run.count; ++i) {
      for (int64_t channel = 0; channel < run.channels; ++channel) {
        const int64_t origin = x + i * run.step + channel;
        int64_t best = origin;
        for (int64_t t = 1; t < run.num_taps; ++t) {
          if (images[origin + run.taps[t]] > images[best]) best = origin + run.taps[t];
        }
        found(y + i * run.channels + channel, best);
      }
    }
  });
}

// Takes the elements of input kSource that lie where input 0 has its maxima.
template <typename T, int kSource>
Kernel BindPickAtMaxima(BindContext& b) {
  const Kernel kernel = [windows = PoolWindows::Of(b, b.input_shape(0))](KernelContext& k) {
    FindMaxima(windows, k.input<T>(0), k.pool(),
               [&](int64_t y, int64_t x) { k.output<T>(0)[y] = k.input<T>(kSource)[x]; });
  };
  return kSource == 0 ? WithChannelsLast(b, {0}, kernel)
                      : WithChannelsLast(b, {0, kSource}, kernel);
}

// How many elements of the input the indices of one window run over.
int64_t IndexedSize(const BindContext& b) {
  return b.input_shape(0).Slice(b.attr("include_batch_in_index").AsBool() ? 0 : 1).num_elements();
}

template <typename T>
Kernel BindMaxPoolWithArgmax(BindContext& b) {
  const int64_t limit = IndexedSize(b);
  const bool is_wide = b.output(1).dtype == DType::kInt64;
  if (!is_wide && limit > INT32_MAX) throw InvalidArgument("The indices do not fit in int32");
  return [=, windows = PoolWindows::Of(b, b.input_shape(0))](KernelContext& k) {
    FindMaxima(windows, k.input<T>(0), k.pool(), [&](int64_t y, int64_t x) {
      k.output<T>(0)[y] = k.input<T>(0)[x];
      if (is_wide) {
        k.output<int64_t>(1)[y] = x % limit;
      } else {
        k.output<int32_t>(1)[y] = static_cast<int32_t>(x % limit);
      }
    });
  };
}

// Moves a gradient from the outputs to the places that argmax names or, with kGathers, back.
template <typename T, bool kGathers>
Kernel BindByArgmax(BindContext& b) {
  const int64_t limit = IndexedSize(b);
  const int64_t size = b.input_shape(0).num_elements();
  const int64_t count = b.input_shape(2).num_elements();
  return [=, index_type = b.input(2).dtype](KernelContext& k) {
    const Indices argmax(index_type, k.input(2));
    const int64_t parts = size / limit;
    if (!kGathers) std::fill_n(k.output<T>(0), size, T{0});
    k.pool().ParallelFor(parts, static_cast<double>(limit), [&](int64_t part, int) {
      for (int64_t y = count / parts * part; y < count / parts * (part + 1); ++y) {
        const int64_t x = part * limit + argmax.Checked(y, limit);
        if (kGathers) {
          k.output<T>(0)[y] = k.input<T>(1)[x];
        } else {
          k.output<T>(0)[x] += k.input<T>(1)[y];
        }
      }
    });
  };
}

template <typename... Integers>
void AddForIntegers(KernelRegistry& kernels) {
  for (const char* op : {"MaxPool", "MaxPoolV2"}) {
    (kernels.Add(op, {kDTypeOf<Integers>}, BindPickAtMaxima<Integers, 0>), ...);
  }
  (kernels.Add("MaxPoolWithArgmax", {kDTypeOf<Integers>}, BindMaxPoolWithArgmax<Integers>), ...);
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* op : {"MaxPool", "MaxPoolV2", "MaxPool3D"}) {
    AddFloatKernels<BindMaxPool<float>, BindMaxPool<double>>(kernels, op);
  }
  for (const char* op : {"MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad"}) {
    AddFloatKernels<BindMaxPoolGrad<float>, BindMaxPoolGrad<double>>(kernels, op);
  }
  for (const char* op : {"MaxPoolGradGrad", "MaxPoolGradGradV2", "MaxPool3DGradGrad"}) {
    AddFloatKernels<BindPickAtMaxima<float, 2>, BindPickAtMaxima<double, 2>>(kernels, op);
  }
  for (const char* op : {"AvgPool", "AvgPool3D"}) {
    AddFloatKernels<BindAvgPool<float>, BindAvgPool<double>>(kernels, op);
  }
  for (const char* op : {"AvgPoolGrad", "AvgPool3DGrad"}) {
    AddFloatKernels<BindAvgPoolGrad<float>, BindAvgPoolGrad<double>>(kernels, op);
  }
  AddFloatKernels<BindMaxPoolWithArgmax<float>, BindMaxPoolWithArgmax<double>>(kernels,
                                                                               "MaxPoolWithArgmax");
  AddFloatKernels<BindByArgmax<float, false>, BindByArgmax<double, false>>(kernels,
                                                                           "MaxPoolGradWithArgmax");
  AddFloatKernels<BindByArgmax<float, true>, BindByArgmax<double, true>>(
      kernels, "MaxPoolGradGradWithArgmax");
  AddForIntegers<int8_t, uint8_t, int16_t, uint16_t, int32_t, int64_t>(kernels);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
