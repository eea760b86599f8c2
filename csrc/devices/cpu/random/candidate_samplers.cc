// Kernels that draw a few classes, and say how often each class is expected among them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "devices/cpu/random/class_distributions.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// A run moves its stream on by this many blocks for each candidate, however few it uses.
constexpr uint64_t kBlocksPerCandidate = 512;
// A search for distinct classes gives up after this many draws in a row have found nothing new.
constexpr int64_t kMostFruitlessDraws = int64_t{1} << 26;

// What a node keeps between runs.
struct Sampler : Resource {
  explicit Sampler(const NodeInfo& node)
      : stream(SeededGenerator(node)), distribution(ClassDistribution::For(node)) {}

  RandomStream stream;
  std::unique_ptr<ClassDistribution> distribution;
  std::mutex mutex;  // because the distribution may learn
};

// Returns how many draws it took.
int64_t DrawCandidates(const ClassDistribution& distribution, RandomWords words, bool unique,
                       std::span<int64_t> candidates) {
  std::unordered_set<int64_t> seen(unique ? 2 * candidates.size() : 0);
  int64_t draws = 0;
  for (int64_t& candidate : candidates) {
    const int64_t limit = draws + kMostFruitlessDraws;
    do {
      if (++draws > limit) throw InvalidArgument("Too few classes are likely enough to be drawn");
      candidate = distribution.Draw(words);
    } while (unique && !seen.insert(candidate).second);
  }
  return draws;
}

Kernel BindSampler(BindContext& b) {
  const auto sampler = b.device().resources().FindOrCreate<Sampler>(
      b.node(), [&]() -> Handle { return std::make_shared<Sampler>(b.node()); });
  const int64_t count = b.attr("num_sampled").AsInt();
  const bool unique = b.attr("unique").AsBool();
  if (const int64_t support = sampler->distribution->support(); unique && count > support) {
    throw InvalidArgument("Cannot draw ", count, " distinct classes out of ", support);
  }
  return [=, true_count = b.input_shape(0).num_elements()](KernelContext& k) {
    const ForkSafeLock lock(sampler->mutex);
    ClassDistribution& distribution = *sampler->distribution;
    const std::span true_classes(k.input<int64_t>(0), true_count);
    const std::span candidates(k.output<int64_t>(0), count);
    const RandomWords words(sampler->stream.Reserve(count * kBlocksPerCandidate));
    const int64_t draws = DrawCandidates(distribution, words, unique, candidates);
    // If any draw was thrown away, this is the chance that the class came up at all.
    const auto expected_count = [&](int64_t id) {
      const float p = distribution.Probability(id);
      const auto n = static_cast<float>(draws);
      return draws == count ? p * n : -std::expm1(n * std::log1p(-p));
    };
    std::ranges::transform(true_classes, k.output<float>(1), expected_count);
    std::ranges::transform(candidates, k.output<float>(2), expected_count);
    distribution.Observe(true_classes);
  };
}

Kernel BindAllSampler(BindContext& b) {
  return [count = b.attr("num_sampled").AsInt(),
          true_count = b.input_shape(0).num_elements()](KernelContext& k) {
    std::iota(k.output<int64_t>(0), k.output<int64_t>(0) + count, 0);
    std::fill_n(k.output<float>(1), true_count, 1.0F);
    std::fill_n(k.output<float>(2), count, 1.0F);
  };
}

// A class that was drawn more than once is found at its last place.
Kernel BindAccidentalHits(BindContext& b) {
  return [true_shape = b.input_shape(0), count = b.input_shape(1).dim(0)](KernelContext& k) {
    std::unordered_map<int64_t, int64_t> place_of(2 * count);
    for (int64_t i = 0; i < count; ++i) place_of[k.input<int64_t>(1)[i]] = i;
    std::vector<int64_t> rows;
    std::vector<int64_t> places;
    for (int64_t i = 0; i < true_shape.num_elements(); ++i) {
      const auto found = place_of.find(k.input<int64_t>(0)[i]);
      if (found == place_of.end()) continue;
      rows.push_back(i / true_shape.dim(1));
      places.push_back(found->second);
    }
    const Shape hits = {std::ssize(rows)};
    k.SetOutput(0, Tensor::FromInts(DType::kInt32, hits, rows));
    k.SetOutput(1, Tensor::FromInts(DType::kInt64, hits, places));
    k.SetOutput(2, Tensor::Filled(DType::kFloat32, hits, std::numeric_limits<float>::lowest()));
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* kind :
       {"Uniform", "LogUniform", "LearnedUnigram", "ThreadUnsafeUnigram", "FixedUnigram"}) {
    kernels.Add(StrCat(kind, "CandidateSampler"), kAllTypes, BindSampler);
  }
  kernels.Add("AllCandidateSampler", kAllTypes, BindAllSampler);
  kernels.Add("ComputeAccidentalHits", kAllTypes, BindAccidentalHits);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
