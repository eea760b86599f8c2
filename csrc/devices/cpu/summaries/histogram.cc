// Summaries of how a tensor's values are spread, over buckets that grow by a tenth each.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/cpu/summaries/summary.h"
#include "devices/kernel_registry.h"

namespace headrace::summary {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

// Programs summarize all their weights on every step, so a table stands in for a binary search.
// The doubles that share their leading 16 bits differ by a sixteenth at most, and so lie in one
// bucket or in two neighbours.
class Buckets {
 public:
  Buckets() : first_by_cell_(size_t{1} << (64 - kCellBits)) {
    std::vector<double> positive = {1e-12};
    while (positive.back() * 1.1 < 1e20) positive.push_back(positive.back() * 1.1);
    positive.push_back(kLargest);
    for (size_t i = positive.size(); i-- > 0;) limits_.push_back(-positive[i]);
    limits_.push_back(0);
    limits_.insert(limits_.end(), positive.begin(), positive.end());

    for (uint64_t cell = 0; cell < first_by_cell_.size(); ++cell) {
      const double least = std::min(std::bit_cast<double>(cell << kCellBits),
                                    std::bit_cast<double>(((cell + 1) << kCellBits) - 1));
      first_by_cell_[cell] =
          std::upper_bound(limits_.begin(), limits_.end() - 1, least) - limits_.begin();
    }
  }

  // A bucket has the values below its limit, from that of the one before.
  const std::vector<double>& limits() const { return limits_; }

  size_t IndexOf(double value) const {
    const size_t first = first_by_cell_[std::bit_cast<uint64_t>(value) >> kCellBits];
    return std::min(first + static_cast<size_t>(value >= limits_[first]), limits_.size() - 1);
  }

 private:
  static constexpr int kCellBits = 48;

  std::vector<double> limits_;
  std::vector<uint16_t> first_by_cell_;
};

std::string_view Packed(const std::vector<double>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

// A HistogramProto.
std::string EncodeHistogram(std::span<const double> values, const std::string& tag) {
  static const Buckets kBuckets;
  std::vector<int64_t> counts(kBuckets.limits().size());
  double min = kLargest;
  double max = -kLargest;
  double sum = 0;
  double sum_squares = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      throw InvalidArgument(std::isnan(value) ? "Nan" : "Infinity",
                            " in summary histogram for: ", tag);
    }
    ++counts[kBuckets.IndexOf(value)];
    min = std::min(min, value);
    max = std::max(max, value);
    sum += value;
    sum_squares += value * value;
  }

  // A run of empty buckets is written as one.
  std::vector<double> limits;
  std::vector<double> sizes;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0 && i + 1 < counts.size() && counts[i + 1] == 0) continue;
    limits.push_back(kBuckets.limits()[i]);
    sizes.push_back(static_cast<double>(counts[i]));
  }

  WireWriter histogram;
  int field = 0;
  for (const double figure : {min, max, static_cast<double>(values.size()), sum, sum_squares}) {
    ++field;
    if (figure != 0) histogram.Double(field, figure);
  }
  return histogram.Bytes(field + 1, Packed(limits)).Bytes(field + 2, Packed(sizes)).Finish();
}

Kernel BindHistogram(BindContext& b) {
  RequireScalar(b, 0, "tag");
  return [type = b.input(1)](KernelContext& k) {
    const std::string& tag = *k.input<std::string>(0);
    const Tensor values = Converted(type, k.input(1), DType::kFloat64);
    WireWriter value = Tagged(tag);
    value.Bytes(kHistogram,
                EncodeHistogram(std::span(values.data<double>(), values.num_elements()), tag));
    *k.output<std::string>(0) = WireWriter().Bytes(kValue, value.Finish()).Finish();
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("HistogramSummary", kAllTypes, BindHistogram);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::summary
