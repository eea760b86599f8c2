// What the kernels for images share. They all see images as [batch, depth, height, width,
// channels].
#pragma once

#include <cstdint>
#include <initializer_list>

#include "devices/cpu/padded_copy.h"
#include "devices/cpu/short_floats.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/simd/windowed.h"
#include "ops/sliding_window.h"

namespace headrace {

template <typename T>
const simd::WindowedKernelsOf<T>& WindowedKernels() {
  return simd::ActiveModule().windowed->of<T>();
}

inline int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t CeilToMultiple(int64_t a, int64_t b) { return CeilDivide(a, b) * b; }

// {batch, space..., channels}
Dims ImageSizes(int64_t batch, const Dims& space, int64_t channels);

// The input with all the padding that the window reaches.
PaddedCopy PadForWindow(DType dtype, const SlidingWindow& window);
// Within that: the first tap of each window, by batch and position, and the taps of one window.
Window WindowOrigins(const SlidingWindow& window, const Window& padded);
Window WindowTaps(const SlidingWindow& window, const Window& padded, int64_t channels);

// Adapts a kernel that needs its channels last to the node's data format. `inputs` are the images
// among its inputs. Call it after reserving the kernel's own scratch memory.
Kernel WithChannelsLast(BindContext& b, std::initializer_list<int> inputs, Kernel kernel,
                        bool output_is_image = true);

// A kernel that fills its first output with zeros.
Kernel BindZeros(const BindContext& b);

// Adds up `count` arrays of `size` elements, which lie one after another, in their order.
template <typename T>
void SumArrays(const T* arrays, int64_t count, int64_t size, T* sum, ThreadPool& pool);

}  // namespace headrace
