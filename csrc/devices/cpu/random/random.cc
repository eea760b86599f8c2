// Samplers. Each turns Philox blocks into a small group of values, exactly as TensorFlow does.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

#include "devices/cpu/random/sampling.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// A sampler makes one group of values. Successive groups start kStride blocks apart.
template <typename T>
struct Uniform {
  static constexpr uint64_t kStride = 1;
  static constexpr double kNanos = 12;

  Group<T> operator()(Philox bits) const {
    const Philox::Block block = bits.Next();
    Group<T> group;
    for (int i = 0; i < kGroupSize<T>; ++i) group[i] = UnitValue<T>(block, i);
    return group;
  }
};

template <typename T>
struct Normal {
  static constexpr uint64_t kStride = 1;
  static constexpr double kNanos = 60;

  Group<T> operator()(Philox bits) const {
    const auto values = NormalValues<T>(bits.Next());
    Group<T> group;
    for (int i = 0; i < kGroupSize<T>; ++i) group[i] = T(values[i]);
    return group;
  }
};

// Draws again for values two or more deviations out, so each group has a stretch to itself.
template <typename T>
struct TruncatedNormal {
  static constexpr uint64_t kStride = kGroupSize<T> * kBlocksPerValue / 4;
  static constexpr double kNanos = 80;

  Group<T> operator()(Philox bits) const {
    Group<T> group;
    int filled = 0;
    while (filled < kGroupSize<T>) {
      for (const auto value : NormalValues<T>(bits.Next())) {
        if (filled < kGroupSize<T> && std::abs(value) < 2) group[filled++] = T(value);
      }
    }
    return group;
  }
};

// In [low, high). The arithmetic is unsigned because the range need not fit in T.
template <typename T>
struct UniformInt {
  using Unsigned = std::make_unsigned_t<T>;
  static constexpr uint64_t kStride = 1;
  static constexpr double kNanos = 25;

  Group<T> operator()(Philox bits) const {
    const auto words = std::bit_cast<Group<Unsigned>>(bits.Next());
    Group<T> group;
    for (int i = 0; i < kGroupSize<T>; ++i) {
      group[i] = static_cast<T>(low + words[i] % (high - low));
    }
    return group;
  }

  Unsigned low;
  Unsigned high;
};

template <typename T, typename Sampler>
void Fill(const Sampler& sampler, const BitSource& source, KernelContext& k, T* out,
          int64_t count) {
  constexpr int64_t kSize = kGroupSize<T>;
  const Philox start = source.Reserve(k, count * kBlocksPerValue);
  const auto group = [&](int64_t i) { return sampler(start.Skipped(i * Sampler::kStride)); };
  const int64_t whole = count / kSize;
  k.pool().ParallelRanges(whole, Sampler::kNanos, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::copy_n(group(i).data(), kSize, out + i * kSize);
  });
  if (count % kSize != 0) std::copy_n(group(whole).data(), count % kSize, out + whole * kSize);
}

template <template <typename> class Sampler, typename T>
Kernel Floats(const BindContext& b) {
  const int64_t count = b.output_shape(0).num_elements();
  return [source = BitSource(b), count](KernelContext& k) {
    Fill(Sampler<T>(), source, k, k.output<T>(0), count);
  };
}

template <template <typename> class Sampler>
Kernel BindFloats(BindContext& b) {
  switch (b.output(0).dtype) {
    case DType::kFloat16: return Floats<Sampler, Eigen::half>(b);
    case DType::kBFloat16: return Floats<Sampler, Eigen::bfloat16>(b);
    case DType::kFloat32: return Floats<Sampler, float>(b);
    default: return Floats<Sampler, double>(b);
  }
}

template <typename T>
Kernel Integers(const BindContext& b) {
  const int64_t count = b.output_shape(0).num_elements();
  return [source = BitSource(b), count, last = b.num_inputs() - 1](KernelContext& k) {
    if (count == 0) return;
    const T low = *k.input<T>(last - 1);
    const T high = *k.input<T>(last);
    if (low >= high) throw InvalidArgument("Need minval < maxval, got ", low, " and ", high);
    using Unsigned = std::make_unsigned_t<T>;
    const UniformInt<T> sampler{static_cast<Unsigned>(low), static_cast<Unsigned>(high)};
    Fill(sampler, source, k, k.output<T>(0), count);
  };
}

Kernel BindIntegers(BindContext& b) {
  return b.output(0).dtype == DType::kInt32 ? Integers<int32_t>(b) : Integers<int64_t>(b);
}

// The attribute T, which selects these kernels, is the type of the shape and not of the values.
void AddKernels(KernelRegistry& kernels) {
  kernels.Add("RandomUniform", kIndexTypes, BindFloats<Uniform>);
  kernels.Add("RandomStandardNormal", kIndexTypes, BindFloats<Normal>);
  kernels.Add("TruncatedNormal", kIndexTypes, BindFloats<TruncatedNormal>);
  kernels.Add("RandomUniformInt", kIndexTypes, BindIntegers);
  kernels.Add("StatelessRandomUniform", kIndexTypes, BindFloats<Uniform>);
  kernels.Add("StatelessRandomNormal", kIndexTypes, BindFloats<Normal>);
  kernels.Add("StatelessTruncatedNormal", kIndexTypes, BindFloats<TruncatedNormal>);
  kernels.Add("StatelessRandomUniformInt", kIndexTypes, BindIntegers);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
