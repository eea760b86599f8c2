// Samplers that draw until a value is accepted. Each value has a stretch of the stream to itself.
#include <algorithm>
#include <cmath>
#include <limits>

#include "devices/cpu/doubles.h"
#include "devices/cpu/random/sampling.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr double kSampleNanos = 100;

// Hands out the values of a block last to first, which is the order that TensorFlow's streams have.
class Draws {
 public:
  explicit Draws(const Philox& bits) : bits_(bits) {}

  // In [0, 1).
  double Uniform() {
    if (uniforms_left_ == 0) {
      block_ = bits_.Next();
      uniforms_left_ = kGroupSize<double>;
    }
    return UnitValue<double>(block_, --uniforms_left_);
  }

  double Normal() {
    if (normals_left_ == 0) {
      normals_ = NormalValues<double>(bits_.Next());
      normals_left_ = kGroupSize<double>;
    }
    return normals_[--normals_left_];
  }

 private:
  Philox bits_;
  Philox::Block block_{};
  Group<double> normals_{};
  int uniforms_left_ = 0;
  int normals_left_ = 0;
};

// Marsaglia and Tsang (2000).
double Gamma(double alpha, Draws& draws) {
  if (std::isnan(alpha) || alpha < 0) return std::numeric_limits<double>::quiet_NaN();
  if (alpha == 1) return -std::log(1 - draws.Uniform());
  const bool is_boosted = alpha < 1;  // drawn for alpha + 1, and scaled down
  const double d = alpha + (is_boosted ? 2.0 / 3 : -1.0 / 3);
  const double c = 1 / (3 * std::sqrt(d));
  while (true) {
    const double x = draws.Normal();
    const double v = std::pow(1 + c * x, 3);
    if (v <= 0) continue;
    const double u = draws.Uniform();
    if (u < 1 - 0.0331 * (x * x) * (x * x) || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))) {
      return d * v * (is_boosted ? std::pow(draws.Uniform(), 1 / alpha) : 1);
    }
  }
}

double LogFactorial(double n) {
  int sign = 0;  // std::lgamma would write it to a global
  return lgamma_r(n + 1, &sign);
}

// For a small rate, counts arrivals (Knuth). For others, transformed rejection (Hoermann, 1993).
double Poisson(double rate, Draws& draws) {
  if (rate < 10) {
    const double floor = std::exp(-rate);
    double count = 0;
    double product = draws.Uniform();
    for (; product > floor; ++count) product *= draws.Uniform();
    return count;
  }
  if (!std::isfinite(rate)) return rate;
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const double u = draws.Uniform() - 0.5;
    const double v = draws.Uniform();
    const double margin = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= count * std::log(rate) - rate - LogFactorial(count)) return count;
  }
}

// A standard normal value in [low, high], where high > 0. Whichever proposal suits the interval
// is accepted often (Robert, 1995).
double NormalBetween(double low, double high, Draws& draws) {
  const double width = high - low;
  while (true) {
    if (low <= 0 && width > 2.5) {
      if (const double z = draws.Normal(); low <= z && z <= high) return z;
    } else if (low > 0 && width * std::max(low, 1.0) > 1) {
      const double rate = low / 2 + std::hypot(low, 2) / 2;
      const double z = low - std::log(1 - draws.Uniform()) / rate;
      if (z <= high && draws.Uniform() < std::exp((z - rate) * (rate - z) / 2)) return z;
    } else {
      const double peak = std::max(low, 0.0);
      const double z = low + width * draws.Uniform();
      if (draws.Uniform() < std::exp((peak - z) * (peak + z) / 2)) return z;
    }
  }
}

double TruncatedNormal(double mean, double deviation, double low, double high, Draws& draws) {
  const double from = (low - mean) / deviation;
  const double to = (high - mean) / deviation;
  if (!(from < to)) return std::clamp(mean, low, high);  // they overflowed, or rounded together
  const double z = to > 0 ? NormalBetween(from, to, draws) : -NormalBetween(-to, -from, draws);
  return std::clamp(mean + z * deviation, low, high);
}

// Calls sample(i, draws) for each i in [0, count).
void ForEachSample(const BitSource& source, KernelContext& k, int64_t count,
                   FunctionRef<void(int64_t, Draws&)> sample) {
  const Philox start = source.Reserve(k, count * kBlocksPerValue);
  k.pool().ParallelRanges(count, kSampleNanos, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Draws draws(start.Skipped(i * kBlocksPerValue));
      sample(i, draws);
    }
  });
}

// The parameter varies fastest in the result, and slowest in the stream.
Kernel BindOneParameter(const BindContext& b, double (*sampler)(double, Draws&)) {
  return [sampler, source = BitSource(b), count = b.output_shape(0).num_elements(),
          parameters = b.input_shape(1).num_elements(), parameter = Doubles(b.input(1).dtype),
          result = Doubles(b.output(0).dtype)](KernelContext& k) {
    ForEachSample(source, k, count, [&](int64_t i, Draws& draws) {
      const int64_t samples = count / parameters;
      const double value = sampler(parameter.Load(k.input(1), i / samples), draws);
      result.Store(value, k.output(0), i % samples * parameters + i / samples);
    });
  };
}

Kernel BindGamma(BindContext& b) { return BindOneParameter(b, Gamma); }

Kernel BindPoisson(BindContext& b) { return BindOneParameter(b, Poisson); }

Kernel BindTruncatedNormal(BindContext& b) {
  Dims counts;
  for (int i = 0; i < b.num_inputs(); ++i) counts.push_back(b.input_shape(i).num_elements());
  return [counts, source = BitSource(b), count = b.output_shape(0).num_elements(),
          rows = b.output_shape(0).dim(0), type = Doubles(b.output(0).dtype)](KernelContext& k) {
    ForEachSample(source, k, count, [&](int64_t i, Draws& draws) {
      const auto parameter = [&](int input) {
        return type.Load(k.input(input), counts[input] == 1 ? 0 : i / (count / rows));
      };
      const double mean = parameter(1);
      const double deviation = parameter(2);
      const double low = parameter(3);
      const double high = parameter(4);
      const bool is_valid = deviation > 0 && low < high && std::isfinite(mean + deviation);
      if (!is_valid) {
        throw InvalidArgument("Invalid parameters: each deviation must be positive and finite, ",
                              "each mean finite, and each minimum below its maximum");
      }
      type.Store(TruncatedNormal(mean, deviation, low, high, draws), k.output(0), i);
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("RandomGamma", kFloatTypes, BindGamma);
  kernels.Add("RandomPoisson", kFloatTypes, BindPoisson);
  kernels.Add("RandomPoissonV2", kFloatTypes | kIndexTypes, BindPoisson);
  kernels.Add("ParameterizedTruncatedNormal", kIndexTypes, BindTruncatedNormal);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
