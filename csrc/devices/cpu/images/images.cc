#include "devices/cpu/images/images.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "devices/cpu/substitute_context.h"

namespace headrace {
namespace {

// The copy of an operand with its channels last, at `offset` in the scratch memory.
struct Transposed {
  int slot;
  size_t offset;
  StridedCopy copy;
};

StridedCopy MoveChannels(const TensorType& type, bool to_last) {
  const int64_t batch = type.shape.dim(0);
  const int64_t channels = type.shape.dim(1);
  const int64_t pixels = type.shape.Slice(2).num_elements();
  const Dims sizes = to_last ? Dims{batch, pixels, channels} : Dims{batch, channels, pixels};
  return {type.dtype, {sizes, {pixels * channels, 1, sizes[1]}}, Window::Of(sizes)};
}

}  // namespace

Dims ImageSizes(int64_t batch, const Dims& space, int64_t channels) {
  return {batch, space[0], space[1], space[2], channels};
}

PaddedCopy PadForWindow(DType dtype, const SlidingWindow& window) {
  Dims after;
  for (const WindowAxis& axis : window.axes) after.push_back(std::max<int64_t>(axis.after(), 0));
  return {dtype, ImageSizes(window.batch, window.Each(&WindowAxis::input), window.channels),
          ImageSizes(0, window.Each(&WindowAxis::before), 0), ImageSizes(0, after, 0)};
}

Window WindowOrigins(const SlidingWindow& window, const Window& padded) {
  Window origins = padded.Sliced(4, 0, 1);
  for (int i = 0; i < 3; ++i) {
    const WindowAxis& axis = window.axes[i];
    origins = origins.Sliced(i + 1, 0, axis.output, axis.output > 1 ? axis.stride : 1);
  }
  return origins;
}

Window WindowTaps(const SlidingWindow& window, const Window& padded, int64_t channels) {
  Window taps = padded.Sliced(0, 0, 1).Sliced(4, 0, channels);
  for (int i = 0; i < 3; ++i) {
    const WindowAxis& axis = window.axes[i];
    taps = taps.Sliced(i + 1, 0, axis.taps, axis.taps > 1 ? axis.dilation : 1);
  }
  return taps;
}

Kernel WithChannelsLast(BindContext& b, std::initializer_list<int> inputs, Kernel kernel,
                        bool output_is_image) {
  if (!HasChannelsFirst(b.node())) return kernel;
  const int num_inputs = b.num_inputs();
  std::vector<Transposed> operands;
  const auto add = [&](int slot, const TensorType& type) {
    const size_t offset = CeilToMultiple(b.scratch_bytes(), kAlignment);
    operands.push_back({slot, offset, MoveChannels(type, slot < num_inputs)});
    b.ReserveScratch(offset + type.bytes());
  };
  for (const int input : inputs) add(input, b.input(input));
  if (output_is_image) add(num_inputs, b.output(0));

  return [=, num_outputs = b.num_outputs(), kernel = std::move(kernel)](KernelContext& k) {
    std::vector<void*> slots(num_inputs + num_outputs + 1, k.scratch());
    for (int i = 0; i < num_inputs; ++i) slots[i] = const_cast<void*>(k.input(i));
    for (int i = 0; i < num_outputs; ++i) slots[num_inputs + i] = k.output(i);
    for (const Transposed& operand : operands) {
      const void* own = std::exchange(slots[operand.slot], k.scratch<char>() + operand.offset);
      if (operand.slot < num_inputs) operand.copy(own, slots[operand.slot], k.pool());
    }
    SubstituteContext context(k, slots, num_inputs);
    kernel(context);
    if (output_is_image) operands.back().copy(slots[num_inputs], k.output(0), k.pool());
  };
}

Kernel BindZeros(const BindContext& b) {
  return [bytes = b.output(0).bytes()](KernelContext& k) { std::memset(k.output(0), 0, bytes); };
}

template <typename T>
void SumArrays(const T* arrays, int64_t count, int64_t size, T* sum, ThreadPool& pool) {
  std::vector<int64_t> taps(count);
  for (int64_t i = 0; i < count; ++i) taps[i] = i * size;
  pool.ParallelRanges(size, 0.05 * static_cast<double>(count), [&](int64_t begin, int64_t end) {
    WindowedKernels<T>().pooling.sum({1, 0, end - begin, taps.data(), count}, arrays + begin, 1,
                                     sum + begin);
  });
}

template void SumArrays(const float*, int64_t, int64_t, float*, ThreadPool&);
template void SumArrays(const double*, int64_t, int64_t, double*, ThreadPool&);

}  // namespace headrace
