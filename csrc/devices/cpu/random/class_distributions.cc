#include "devices/cpu/random/class_distributions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "devices/cpu/random/sampling.h"

namespace headrace {
namespace {

// In [0, limit). Bits that would favour the low numbers are drawn again.
template <typename Bits>
Bits Below(Bits limit, RandomWords& words) {
  const Bits rejected =
      std::has_single_bit(limit) ? 0 : std::numeric_limits<Bits>::max() % limit + 1;
  while (true) {
    Bits bits = words.Next();
    if constexpr (sizeof(Bits) == 8) bits |= Bits{words.Next()} << 32;
    if (bits >= rejected) return bits % limit;
  }
}

// In [0, 1).
template <typename T>
T Unit(RandomWords& words) {
  return UnitValue<T>({words.Next(), sizeof(T) == 8 ? words.Next() : 0}, 0);
}

class Uniform final : public ClassDistribution {
 public:
  explicit Uniform(int64_t range) : range_(range) {}

  int64_t support() const override { return range_; }
  int64_t Draw(RandomWords& words) const override { return Below<uint64_t>(range_, words); }
  float Probability(int64_t) const override { return 1.0 / static_cast<double>(range_); }

 private:
  int64_t range_;
};

// Zipf's law, roughly: it suits classes that are numbered from the most frequent.
class LogUniform final : public ClassDistribution {
 public:
  explicit LogUniform(int64_t range) : range_(range), log_range_(std::log1p(range)) {}

  int64_t support() const override { return range_; }
  int64_t Draw(RandomWords& words) const override {
    return (static_cast<uint64_t>(std::exp(Unit<double>(words) * log_range_)) - 1) % range_;
  }
  float Probability(int64_t id) const override {
    const auto position = static_cast<double>(id);
    return std::log((position + 2) / (position + 1)) / log_range_;
  }

 private:
  int64_t range_;
  double log_range_;
};

// A class's weight is one more than the times that it has been a true class.
class LearnedUnigram final : public ClassDistribution {
 public:
  explicit LearnedUnigram(int64_t range) {
    if (range > kLargestTotal / 2) throw InvalidArgument("Cannot count ", range, " classes");
    weights_.resize(range);
    sums_.resize(range + 1);
    for (int64_t id = 0; id < range; ++id) Count(id);
  }

  int64_t support() const override { return std::ssize(weights_); }
  int64_t Draw(RandomWords& words) const override {
    int64_t rest = Below<uint32_t>(total_, words);
    size_t passed = 0;
    for (size_t step = std::bit_floor(weights_.size()); step > 0; step /= 2) {
      if (passed + step <= weights_.size() && sums_[passed + step] <= rest) {
        passed += step;
        rest -= sums_[passed];
      }
    }
    return passed;
  }
  float Probability(int64_t id) const override {
    if (id < 0 || id >= support()) return 0;
    return static_cast<float>(weights_[id]) / static_cast<float>(total_);
  }
  void Observe(std::span<const int64_t> ids) override {
    for (const int64_t id : ids) {
      if (id < 0 || id >= support()) {
        throw InvalidArgument("Class ", id, " is not in [0, ", support(), ")");
      }
      if (total_ == kLargestTotal) return;
      Count(id);
    }
  }

 private:
  static constexpr int64_t kLargestTotal = INT32_MAX;

  void Count(int64_t id) {
    for (int64_t node = id + 1; node <= support(); node += node & -node) ++sums_[node];
    ++weights_[id];
    ++total_;
  }

  std::vector<int32_t> weights_;
  std::vector<int32_t> sums_;  // of the weights, as a Fenwick tree
  int64_t total_ = 0;
};

// The last field of each line that is not empty.
std::vector<float> ReadCounts(const std::string& path) {
  std::istringstream file(ReadFile(path));
  std::vector<float> counts;
  for (std::string line; std::getline(file, line);) {
    if (Trim(line).empty()) continue;
    const std::string field(Trim(std::string_view(line).substr(line.rfind(',') + 1)));
    char* end = nullptr;
    counts.push_back(std::strtof(field.c_str(), &end));
    if (field.empty() || *end != '\0') throw InvalidArgument("No count ends the line '", line, "'");
  }
  return counts;
}

// Draws by Walker's alias method. A shard numbers its own classes from 0.
class FixedUnigram final : public ClassDistribution {
 public:
  explicit FixedUnigram(const NodeInfo& node) {
    const std::string& path = node.attr("vocab_file").AsString();
    const std::vector<float>& given = node.attr("unigrams").AsFloats();
    if (path.empty() == given.empty()) throw InvalidArgument("Give either vocab_file or unigrams");
    const int64_t shards = node.attr("num_shards").AsInt();
    const int64_t shard = node.attr("shard").AsInt();
    std::vector<float> counts(std::max<int64_t>(node.attr("num_reserved_ids").AsInt(), 0));
    for (const float count : path.empty() ? given : ReadCounts(path)) {
      counts.push_back(std::pow(count, node.attr("distortion").AsFloat()));
      if (counts.back() < 0 || !std::isfinite(counts.back()))
        throw InvalidArgument("A class cannot have the count ", count);
    }
    for (int64_t id = 0; id < std::ssize(counts); ++id) {
      if (id % shards == shard) weights_.push_back(counts[id]);
    }
    total_ = std::accumulate(weights_.begin(), weights_.end(), 0.0F);
    if (const int64_t range = node.attr("range_max").AsInt(); range != std::ssize(weights_)) {
      throw InvalidArgument("range_max is ", range, ", but there are ", weights_.size(),
                            " classes");
    }
    FillBuckets();
  }

  int64_t support() const override { return support_; }
  int64_t Draw(RandomWords& words) const override {
    const float unit = Unit<float>(words);
    const uint32_t id = Below<uint32_t>(buckets_.size(), words);
    return unit < buckets_[id].share ? id : buckets_[id].alias;
  }
  float Probability(int64_t id) const override {
    return id < 0 || id >= std::ssize(weights_) ? 0 : weights_[id] / total_;
  }

 private:
  // Each is as likely as any other, and gives what its own class does not take to the alias.
  struct Bucket {
    float share = 1;
    int64_t alias = 0;
  };

  void FillBuckets() {
    const double sum = std::accumulate(weights_.begin(), weights_.end(), 0.0);
    if (sum == 0) throw InvalidArgument("No class has any weight");
    std::vector<double> loads;
    std::vector<int64_t> light;
    std::vector<int64_t> heavy;
    for (int64_t id = 0; id < std::ssize(weights_); ++id) {
      loads.push_back(weights_[id] * static_cast<float>(weights_.size()) / sum);
      (loads[id] < 1 ? light : heavy).push_back(id);
      support_ += static_cast<int64_t>(weights_[id] > 0);
    }
    buckets_.resize(weights_.size());
    while (!light.empty() && !heavy.empty()) {
      const int64_t taker = light.back();
      const int64_t giver = heavy.back();
      light.pop_back();
      heavy.pop_back();
      buckets_[taker] = {static_cast<float>(loads[taker]), giver};
      loads[giver] -= 1 - loads[taker];
      (loads[giver] < 1 ? light : heavy).push_back(giver);
    }
  }

  std::vector<float> weights_;
  float total_ = 0;
  int64_t support_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace

std::unique_ptr<ClassDistribution> ClassDistribution::For(const NodeInfo& node) {
  const std::string& op = node.op->name();
  const int64_t range = node.attr("range_max").AsInt();
  if (op == "UniformCandidateSampler") return std::make_unique<Uniform>(range);
  if (op == "LogUniformCandidateSampler") return std::make_unique<LogUniform>(range);
  if (op == "FixedUnigramCandidateSampler") return std::make_unique<FixedUnigram>(node);
  return std::make_unique<LearnedUnigram>(range);
}

}  // namespace headrace
