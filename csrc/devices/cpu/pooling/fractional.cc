// Fractional pooling. A sequence lists where the windows along an axis start, and then its size.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "devices/cpu/pooling/pool_windows.h"
#include "devices/philox.h"

namespace headrace {
namespace {

using simd::WindowRun;

// Windows of the two nearest sizes, in a random order.
void ShuffledSequence(int64_t size, Philox& bits, std::span<int64_t> sequence) {
  const std::span<int64_t> sizes = sequence.subspan(1);
  const int64_t count = std::ssize(sizes);
  for (int64_t i = 0; i < count; ++i) sizes[i] = size / count + (i < size % count ? 1 : 0);
  Philox::Block block = {};
  for (int64_t i = 0; i < count; ++i) {
    if (i % 4 == 0) block = bits.Next();
    std::swap(sizes[i], sizes[i + block[i % 4] % (count - i)]);
  }
  sequence[0] = 0;
  std::partial_sum(sequence.begin(), sequence.end(), sequence.begin());
}

// Even steps from a random phase, which keeps the first and the last window to those sizes too.
void SteppedSequence(int64_t size, Philox& bits, std::span<int64_t> sequence) {
  const int64_t count = std::ssize(sequence) - 1;
  const int64_t least = size / count;
  const double step = static_cast<double>(size) / static_cast<double>(count);
  const double latest =
      std::min(static_cast<double>(least + 2) / step - 1,
               static_cast<double>(size + 1 - least) / step - static_cast<double>(count - 1));
  const Philox::Block block = bits.Next();
  const uint64_t mantissa = (uint64_t{block[0]} << 32 | block[1]) & ((uint64_t{1} << 52) - 1);
  const double phase = std::ldexp(static_cast<double>(mantissa), -52) * latest;
  for (int64_t i = 1; i < count; ++i) {
    sequence[i] = static_cast<int64_t>(std::ceil(step * (static_cast<double>(i) + phase))) - 1;
  }
  sequence[0] = 0;
  sequence[count] = size;
}

// The windows that two sequences describe.
class Cuts {
 public:
  Cuts(const BindContext& b, const Shape& images, const Shape& pooled)
      : images_(images.dims()),
        pooled_(pooled.dims()),
        overlap_(b.attr("overlapping").AsBool() ? 1 : 0) {}

  PoolWindows Windows(const int64_t* rows, const int64_t* columns) const {
    return {{images_[0], 1, images_[1], images_[2], images_[3]},
            {std::vector<PoolWindows::Span>{{0, 1}}, Spans(1, rows), Spans(2, columns)}};
  }

 private:
  std::vector<PoolWindows::Span> Spans(int axis, const int64_t* sequence) const {
    std::vector<PoolWindows::Span> spans;
    for (int64_t i = 0; i < pooled_[axis]; ++i) {
      const int64_t start = sequence[i];
      const int64_t end = sequence[i + 1];
      if (start < 0 || start >= end || end > images_[axis]) {
        throw InvalidArgument("A pooling sequence must rise from 0 to ", images_[axis],
                              ", but goes from ", start, " to ", end);
      }
      spans.push_back({start, std::min(end + overlap_, images_[axis]) - start});
    }
    return spans;
  }

  Dims images_;
  Dims pooled_;
  int64_t overlap_;
};

template <typename T, bool kMax>
Kernel BindPool(BindContext& b) {
  const std::vector<float>& ratios = b.attr("pooling_ratio").AsFloats();
  if (ratios[0] != 1 || ratios[3] != 1)
    throw Unimplemented("Fractional pooling is over space alone");
  const bool repeats = b.attr("deterministic").AsBool();
  if (!repeats && (b.attr("seed").AsInt() != 0 || b.attr("seed2").AsInt() != 0)) {
    throw InvalidArgument("Seeds apply only if `deterministic` is true");
  }
  const auto draw = b.attr("pseudo_random").AsBool() ? SteppedSequence : ShuffledSequence;
  const Shape& images = b.input_shape(0);
  const Shape& pooled = b.output_shape(0);
  return [=, cuts = Cuts(b, images, pooled), stream = RandomStream::For(b),
          &kernels = WindowedKernels<T>().pooling](KernelContext& k) {
    Philox bits = stream->Reserve(repeats ? 0 : pooled.dim(1) + pooled.dim(2));
    for (const int axis : {1, 2}) {
      draw(images.dim(axis), bits, std::span(k.output<int64_t>(axis), pooled.dim(axis) + 1));
    }
    const PoolWindows windows = cuts.Windows(k.output<int64_t>(1), k.output<int64_t>(2));
    windows.Gather(k.pool(), [&](const WindowRun& run, int64_t x, int64_t y) {
      if (kMax) {
        kernels.max(run, k.input<T>(0) + x, k.output<T>(0) + y);
      } else {
        kernels.sum(run, k.input<T>(0) + x, static_cast<T>(run.num_taps), k.output<T>(0) + y);
      }
    });
  };
}

template <typename T, bool kMax>
Kernel BindPoolGrad(BindContext& b) {
  constexpr int kGradient = kMax ? 2 : 1;
  if (b.input_shape(kGradient).num_elements() == 0) return BindZeros(b);
  return [cuts = Cuts(b, b.output_shape(0), b.input_shape(kGradient)),
          &kernels = WindowedKernels<T>().pooling](KernelContext& k) {
    const T* dy = k.input<T>(kGradient);
    T* dx = k.output<T>(0);
    const PoolWindows windows =
        cuts.Windows(k.input<int64_t>(kGradient + 1), k.input<int64_t>(kGradient + 2));
    windows.Scatter(dx, k.pool(), [&](const WindowRun& run, int64_t x, int64_t y) {
      if (kMax) {
        kernels.route(run, k.input<T>(0) + x, k.input<T>(1) + y, dy + y, 0, dx + x);
      } else {
        kernels.spread(run, dy + y, static_cast<T>(run.num_taps), dx + x);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  AddFloatKernels<BindPool<float, true>, BindPool<double, true>>(kernels, "FractionalMaxPool");
  AddFloatKernels<BindPool<float, false>, BindPool<double, false>>(kernels, "FractionalAvgPool");
  AddFloatKernels<BindPoolGrad<float, true>, BindPoolGrad<double, true>>(kernels,
                                                                         "FractionalMaxPoolGrad");
  AddFloatKernels<BindPoolGrad<float, false>, BindPoolGrad<double, false>>(kernels,
                                                                           "FractionalAvgPoolGrad");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
