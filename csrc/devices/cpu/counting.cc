// Bincount, HistogramFixedWidth and Bucketize.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <type_traits>
#include <vector>

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// Values beyond the last bin are left out. With no weights, each value counts as one.
template <typename T>
Kernel BindBincount(BindContext& b) {
  return [count = b.input_shape(0).num_elements(), size = b.output_shape(0).dim(0),
          has_weights = b.input_shape(2).num_elements() > 0](KernelContext& k) {
    T* bins = k.output<T>(0);
    std::fill_n(bins, size, T{0});
    for (int64_t i = 0; i < count; ++i) {
      const int32_t value = k.input<int32_t>(0)[i];
      if (value < 0) throw InvalidArgument("Cannot count the negative value ", value);
      if (value < size) bins[value] += has_weights ? k.input<T>(2)[i] : T{1};
    }
  };
}

// Floats are subtracted in their own precision, which decides the bin of a value on an edge.
template <typename T>
double Distance(T from, T to) {
  using Real = std::conditional_t<std::is_integral_v<T>, double, T>;
  return static_cast<Real>(to) - static_cast<Real>(from);
}

// Values outside the range count in the first or the last bin.
template <typename T>
Kernel BindHistogram(BindContext& b) {
  return [count = b.input_shape(0).num_elements(), bytes = b.output(0).bytes(),
          bins = static_cast<double>(b.output_shape(0).dim(0)),
          is_wide = b.output(0).dtype == DType::kInt64](KernelContext& k) {
    const T low = k.input<T>(1)[0];
    const T high = k.input<T>(1)[1];
    if (!(low < high)) throw InvalidArgument("The range [", low, ", ", high, ") is empty");
    const double width = Distance(low, high) / bins;
    std::memset(k.output(0), 0, bytes);
    for (int64_t i = 0; i < count; ++i) {
      const double position = Distance(low, k.input<T>(0)[i]) / width;
      if (std::isnan(position)) throw InvalidArgument("Value ", i, " belongs in no bin");
      const auto bin = static_cast<int64_t>(std::clamp(position, 0.0, bins - 1));
      if (is_wide) {
        ++k.output<uint64_t>(0)[bin];
      } else {
        ++k.output<uint32_t>(0)[bin];
      }
    }
  };
}

template <typename T>
Kernel BindBucketize(BindContext& b) {
  const std::vector<float> edges = b.attr("boundaries").AsFloats();
  if (!std::is_sorted(edges.begin(), edges.end())) {
    throw InvalidArgument("The boundaries are not sorted");
  }
  return [edges, count = b.input_shape(0).num_elements()](KernelContext& k) {
    std::transform(k.input<T>(0), k.input<T>(0) + count, k.output<int32_t>(0), [&](T value) {
      return std::upper_bound(edges.begin(), edges.end(), value) - edges.begin();
    });
  };
}

// Signed weights are summed as unsigned ones, which have the same bits and may overflow.
template <typename T, typename Sum = T>
void AddKernelsFor(KernelRegistry& kernels) {
  kernels.Add("Bincount", {kDTypeOf<T>}, BindBincount<Sum>);
  kernels.Add("HistogramFixedWidth", {kDTypeOf<T>}, BindHistogram<T>);
  kernels.Add("Bucketize", {kDTypeOf<T>}, BindBucketize<T>);
}

void AddKernels(KernelRegistry& kernels) {
  AddKernelsFor<float>(kernels);
  AddKernelsFor<double>(kernels);
  AddKernelsFor<int32_t, uint32_t>(kernels);
  AddKernelsFor<int64_t, uint64_t>(kernels);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
