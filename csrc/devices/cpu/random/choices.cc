// Samplers that choose among given things: classes, or the orders of rows.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "devices/cpu/doubles.h"
#include "devices/cpu/random/sampling.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Fisher and Yates's shuffle, with one word for each swap.
Kernel BindShuffle(BindContext& b) {
  const TensorType& type = b.input(0);
  const int64_t size = type.shape.num_elements();
  if (size <= 1) {
    return [dtype = type.dtype, size](KernelContext& k) {
      CopyElements(dtype, k.input(0), k.output(0), size);
    };
  }
  const int64_t count = type.shape.dim(0);
  b.ReserveScratch(count * sizeof(int64_t));
  return [source = BitSource(b), rows = Rows(type.dtype, size / count), count](KernelContext& k) {
    const std::span order(k.scratch<int64_t>(), count);
    std::iota(order.begin(), order.end(), 0);
    Philox bits = source.Reserve(k, (count + 2) / 4);
    Philox::Block words{};
    for (int64_t i = 0; i < count - 1; ++i) {
      if (i % 4 == 0) words = bits.Next();
      std::swap(order[i], order[i + words[i % 4] % (count - i)]);
    }
    k.pool().ParallelRanges(count, rows.copy_nanos(), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) rows.Copy(k.input(0), order[i], k.output(0), i);
    });
  };
}

// Turns logits into running sums of their weights. One that is not finite has no weight.
void Accumulate(std::span<double> row) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const double logit : row) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double total = 0;
  for (double& value : row) {
    if (std::isfinite(value)) total += std::exp(value - largest);
    value = total;
  }
}

// The rows take their draws from one stream in turn, as they do in TensorFlow on one thread.
Kernel BindMultinomial(BindContext& b) {
  const int64_t rows = b.input_shape(0).dim(0);
  const int64_t classes = b.input_shape(0).dim(1);
  if (classes == 0) throw InvalidArgument("There must be at least one class to draw");
  const int64_t samples = b.output_shape(0).dim(1);
  const uint64_t reserved = (samples + 3) / 4 * 8;
  return [=, source = BitSource(b), logits = Doubles(b.input(0).dtype),
          result = Doubles(b.output(0).dtype)](KernelContext& k) {
    const Philox start = source.Reserve(k, rows * reserved * kBlocksPerValue);
    const auto nanos = static_cast<double>(10 * classes + 40 * samples);
    k.pool().ParallelRanges(samples > 0 ? rows : 0, nanos, [&](int64_t begin, int64_t end) {
      std::vector<double> sums(classes);
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t i = 0; i < classes; ++i) sums[i] = logits.Load(k.input(0), row * classes + i);
        Accumulate(sums);
        for (int64_t i = row * samples; i < (row + 1) * samples; ++i) {
          const auto unit = UnitValue<double>(start.Skipped(i / 2).Next(), static_cast<int>(i % 2));
          const auto chosen = std::ranges::upper_bound(sums, unit * sums.back()) - sums.begin();
          result.Store(static_cast<double>(chosen), k.output(0), i);
        }
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("RandomShuffle", kAllTypes, BindShuffle);
  kernels.Add("Multinomial", kRealTypes, BindMultinomial);
  kernels.Add("StatelessMultinomial", kRealTypes, BindMultinomial);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
