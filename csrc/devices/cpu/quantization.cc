// Kernels that convert between floats and the levels of a quantized dtype.
//
// Which level a value near a midpoint gets depends on the precision of each step, so the choices
// between float and double here are part of the behaviour.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "devices/cpu/gemm.h"
#include "devices/cpu/short_floats.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// The levels of a quantized dtype. A double holds each of them exactly.
struct Levels {
  template <typename T>
  static Levels Of() {
    return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max(),
            [](const void* data, int64_t i) -> double { return static_cast<const T*>(data)[i]; },
            [](void* data, int64_t i, double level) {
              static_cast<T*>(data)[i] = static_cast<T>(level);
            }};
  }
  static Levels Of(DType dtype) {
    switch (dtype) {
      case DType::kQInt8: return Of<int8_t>();
      case DType::kQUInt8: return Of<uint8_t>();
      case DType::kQInt16: return Of<int16_t>();
      case DType::kQUInt16: return Of<uint16_t>();
      default: return Of<int32_t>();
    }
  }

  double steps() const { return highest - lowest; }
  // Saturates, and takes NaN for the lowest level.
  void Store(void* data, int64_t i, double level) const {
    store(data, i, level > lowest ? std::min(level, highest) : lowest);
  }

  double lowest;
  double highest;
  double (*load)(const void* data, int64_t i);
  void (*store)(void* data, int64_t i, double level);
};

struct Range {
  static Range OfInputs(const KernelContext& k, int first) {
    return {*k.input<float>(first), *k.input<float>(first + 1)};
  }
  void Output(const KernelContext& k, int first) const {
    *k.output<float>(first) = min;
    *k.output<float>(first + 1) = max;
  }
  float width() const { return max - min; }

  float min;
  float max;
};

// The numbers that levels stand for, in a range that is moved so that zero is one of them.
class Values {
 public:
  Values(const Levels& levels, Range range) : step_(range.width() / levels.steps()) {
    const auto step = static_cast<float>(step_);
    const float min = step == 0 ? range.min : std::round(range.min / step) * step;
    zero_level_value_ = min - levels.lowest * step_;
  }

  float operator()(double level) const {
    return static_cast<float>(zero_level_value_ + level * step_);
  }

 private:
  double step_;
  double zero_level_value_;
};

template <typename F>
void ForEach(const KernelContext& k, int64_t count, F body) {
  k.pool().ParallelRanges(count, 5, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

// Levels in proportion to the numbers, as far apart as lets both ends of a range fit.
template <typename T>
struct Proportion {
  Proportion(T lowest, T highest, T range_min, T range_max) {
    constexpr T kAny = std::numeric_limits<T>::max();
    const T for_min = lowest * range_min > 0 ? lowest / range_min : kAny;
    const T for_max = highest * range_max > 0 ? highest / range_max : kAny;
    scale = std::min(for_min, for_max);
    step = for_min < for_max ? range_min / lowest : range_max / highest;
  }

  T scale;  // levels for each unit
  T step;   // its inverse
};

// A range that holds zero, and is not too narrow to divide by.
Range Widened(Range given) {
  if (given.max < given.min) throw InvalidArgument("max_range must not be less than min_range");
  const float min = std::min(0.0F, given.min);
  const float least_width = std::max({1.0F, std::abs(given.min), std::abs(given.max)}) / 100;
  return {min, std::max({0.0F, given.max, min + least_width})};
}

Kernel BindQuantize(BindContext& b) {
  const std::string mode = b.attr("mode").AsString();
  const bool to_even = b.attr("round_mode").AsString() == "HALF_TO_EVEN";
  if (to_even && mode != "SCALED") throw InvalidArgument("HALF_TO_EVEN needs the mode SCALED");
  const Levels levels = Levels::Of(b.output(0).dtype);
  return [=, count = b.input_shape(0).num_elements()](KernelContext& k) {
    const auto convert = [&](auto level_of) {
      ForEach(k, count,
              [&](int64_t i) { levels.Store(k.output(0), i, level_of(k.input<float>(0)[i])); });
    };
    const auto lowest = static_cast<float>(levels.lowest);
    const auto highest = static_cast<float>(levels.highest);
    Range range = Widened(Range::OfInputs(k, 1));
    auto scale = static_cast<float>(levels.steps() / range.width());
    if (mode == "MIN_COMBINED") {
      convert([&](float x) { return std::round((x - range.min) * scale + lowest); });
    } else if (mode == "MIN_FIRST") {
      const float offset = std::round(range.min * scale) - lowest;
      convert([&](float x) { return std::round(x * scale) - offset; });
    } else {
      scale = Proportion<float>(lowest, highest, range.min, range.max).scale;
      range = {lowest / scale, highest / scale};
      convert([&](float x) { return to_even ? std::nearbyint(x * scale) : std::round(x * scale); });
    }
    range.Output(k, 1);
  };
}

Kernel BindDequantize(BindContext& b) {
  const Levels levels = Levels::Of(b.input(0).dtype);
  const int64_t count = b.input_shape(0).num_elements();
  return [=, mode = b.attr("mode").AsString()](KernelContext& k) {
    const auto convert = [&](auto value_of) {
      ForEach(k, count,
              [&](int64_t i) { k.output<float>(0)[i] = value_of(levels.load(k.input(0), i)); });
    };
    const auto lowest = static_cast<float>(levels.lowest);
    const auto highest = static_cast<float>(levels.highest);
    const Range range = Range::OfInputs(k, 1);
    if (mode == "MIN_COMBINED") {
      const float step = range.width() / (highest - lowest);
      convert([&](float level) { return (level - lowest) * step + range.min; });
    } else if (mode == "MIN_FIRST") {
      convert(Values(levels, range));
    } else {
      const float step =
          lowest == 0 ? range.max / highest : std::max(range.min / lowest, range.max / highest);
      convert([&](float level) { return level * step; });
    }
  };
}

Kernel BindRequantizationRange(BindContext& b) {
  const Levels levels = Levels::Of(b.input(0).dtype);
  return [=, count = b.input_shape(0).num_elements()](KernelContext& k) {
    double least = levels.highest;
    double greatest = levels.lowest;
    for (int64_t i = 0; i < count; ++i) {
      const double level = levels.load(k.input(0), i);
      least = std::min(least, level);
      greatest = std::max(greatest, level);
    }
    const Values values(levels, Range::OfInputs(k, 1));
    (count == 0 ? Range{0, 0} : Range{std::min(0.0F, values(least)), values(greatest)})
        .Output(k, 0);
  };
}

Kernel BindRequantize(BindContext& b) {
  const Levels from = Levels::Of(b.input(0).dtype);
  const Levels to = Levels::Of(b.output(0).dtype);
  return [=, count = b.input_shape(0).num_elements()](KernelContext& k) {
    const Range given = Range::OfInputs(k, 1);
    const Range wanted = Range::OfInputs(k, 3);
    if (wanted.min > 0 || wanted.max < wanted.min) {
      throw InvalidArgument("The requested range must not be reversed or start above zero, but is ",
                            wanted.min, " to ", wanted.max);
    }
    const double step = given.width() / (from.steps() + 1);
    const double scale = wanted.width() == 0 ? 0 : to.steps() / wanted.width();
    ForEach(k, count, [&](int64_t i) {
      const double value = given.min + (from.load(k.input(0), i) - from.lowest) * step;
      to.Store(k.output(0), i, std::round((value - wanted.min) * scale) + to.lowest);
    });
    wanted.Output(k, 1);
  };
}

// One side of a product: the distances of its levels from that of zero, and the size of a step.
struct Factor {
  Factor(const KernelContext& k, int input, const Levels& levels, int64_t count)
      : distances(count) {
    const Range range = Range::OfInputs(k, 2 + 2 * input);
    if (!(range.min < range.max)) throw InvalidArgument("A factor's min must be less than its max");
    const double zero = levels.lowest - std::round(range.min * (levels.steps() / range.width()));
    ForEach(k, count, [&](int64_t i) { distances[i] = levels.load(k.input(input), i) - zero; });
    step = range.width() / static_cast<float>(levels.steps());
  }

  std::vector<double> distances;
  float step;
};

// Sums of products of small integers are exact in double, which has the fast kernels.
Kernel BindQuantizedMatMul(BindContext& b) {
  GemmShape shape = {b.output_shape(0).dim(0), 0, b.output_shape(0).dim(1),
                     b.attr("transpose_a").AsBool(), b.attr("transpose_b").AsBool()};
  shape.depth = b.input_shape(0).dim(shape.transpose_a ? 0 : 1);
  std::optional<Gemm<double>> gemm;
  if (std::min({shape.rows, shape.depth, shape.columns}) > 0) {
    gemm.emplace(shape, 1, b.pool().intra_op_threads());
    b.ReserveScratch(gemm->scratch_bytes());
  }
  const Levels left = Levels::Of(b.input(0).dtype);
  const Levels right = Levels::Of(b.input(1).dtype);
  const Levels result = Levels::Of(b.output(0).dtype);
  return [=](KernelContext& k) {
    const Factor x(k, 0, left, shape.rows * shape.depth);
    const Factor y(k, 1, right, shape.depth * shape.columns);
    std::vector<double> sums(shape.rows * shape.columns);
    const GemmOperands<double> operands = {x.distances.data(), y.distances.data(), sums.data()};
    if (gemm) gemm->Run([&](int64_t) { return operands; }, k.scratch<double>(), k.pool());
    ForEach(k, std::ssize(sums), [&](int64_t i) { result.Store(k.output(0), i, sums[i]); });
    const float step = x.step * y.step;
    Range{step * static_cast<float>(result.lowest), step * static_cast<float>(result.highest)}
        .Output(k, 1);
  };
}

// The three versions of the op take their settings from attributes or from inputs.
template <typename T>
Kernel BindRoundTrip(BindContext& b) {
  const auto setting = [&](const char* name, const AttrValue& fallback) {
    const AttrValue* value = b.node().attrs.Find(name);
    return value ? *value : fallback;
  };
  const bool is_signed = b.attr("signed_input").AsBool();
  const bool is_given = b.attr("range_given").AsBool();
  const bool is_narrow = setting("narrow_range", false).AsBool();
  const bool to_even = setting("round_mode", "HALF_TO_EVEN").AsString() == "HALF_TO_EVEN";
  const int64_t fixed_bits = setting("num_bits", 0).AsInt();
  const std::pair<T, T> fixed_range = {setting("input_min", 0.0F).AsFloat(),
                                       setting("input_max", 0.0F).AsFloat()};
  return [=, inputs = b.num_inputs(), count = b.input_shape(0).num_elements()](KernelContext& k) {
    const int64_t bits = inputs > 3 ? *k.input<int32_t>(3) : fixed_bits;
    if (bits < 1 || bits > (is_signed ? 61 : 62))
      throw InvalidArgument("num_bits cannot be ", bits);
    const T* x = k.input<T>(0);
    std::pair<T, T> range = {std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest()};
    if (is_given) {
      range = inputs > 1 ? std::pair(*k.input<T>(1), *k.input<T>(2)) : fixed_range;
      if (range.first > range.second) throw InvalidArgument("input_min is greater than input_max");
    } else {
      for (int64_t i = 0; i < count; ++i) {
        range = {std::min(range.first, x[i]), std::max(range.second, x[i])};
      }
    }
    const int64_t top = int64_t{1} << (is_signed ? bits - 1 : bits);
    const auto lowest = static_cast<T>(is_signed ? (is_narrow ? 1 : 0) - top : 0);
    const auto highest = static_cast<T>(top - 1);
    const Proportion<T> levels(lowest, highest, range.first, range.second);
    ForEach(k, count, [&](int64_t i) {
      T level = x[i] * levels.scale;
      if (is_given) level = std::clamp(level, lowest, highest);
      k.output<T>(0)[i] =
          (to_even ? std::nearbyint(level) : std::floor(level + T{0.5})) * levels.step;
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("QuantizeV2", kQuantizedTypes, BindQuantize);
  kernels.Add("Dequantize", kQuantizedTypes, BindDequantize);
  kernels.Add("RequantizationRange", kQuantizedTypes, BindRequantizationRange);
  kernels.Add("Requantize", kQuantizedTypes, BindRequantize);
  kernels.Add("QuantizedMatMul", kQuantizedTypes, BindQuantizedMatMul);
  for (const std::string version : {"", "V2", "V3"}) {
    const std::string op = "QuantizeAndDequantize" + version;
    kernels.Add(op, {DType::kFloat32}, BindRoundTrip<float>);
    kernels.Add(op, {DType::kFloat64}, BindRoundTrip<double>);
    kernels.Add(op, kShortFloatTypes, InFloat32<BindRoundTrip<float>>);
  }
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
