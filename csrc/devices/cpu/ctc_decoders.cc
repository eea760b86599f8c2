// Finding the likeliest labels under CTC. The searches compute in double, whatever the logits are.
#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "devices/cpu/ctc_logits.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

struct Path {
  std::vector<int64_t> labels;
  double score = 0;
};

// The logits of one member of the batch, [steps, classes].
struct Frames {
  std::span<const double> operator[](int64_t step) const {
    return std::span(logits).subspan(step * classes, classes);
  }

  int64_t steps;
  int64_t classes;
  std::vector<double> logits;
};

// Its score is minus the sum of the logits that it takes.
Path GreedyPath(const Frames& frames, bool merges) {
  Path path;
  for (int64_t t = 0, previous = -1; t < frames.steps; ++t) {
    const int64_t best = std::ranges::max_element(frames[t]) - frames[t].begin();
    path.score -= frames[t][best];
    if (best != frames.classes - 1 && (!merges || best != previous)) path.labels.push_back(best);
    previous = best;
  }
  return path;
}

double LogAdd(double a, double b) {
  const auto [low, high] = std::minmax(a, b);
  return low == kImpossible ? high : high + std::log1p(std::exp(low - high));
}

// Prefix beam search. The prefixes that have ever been in the beam form a tree.
class BeamSearch {
 public:
  BeamSearch(int64_t width, int64_t blank) : width_(width), blank_(blank) {}

  void Step(std::span<const double> logits) {
    const double highest = *std::ranges::max_element(logits);
    double sum = 0;
    for (const double logit : logits) sum += std::exp(logit - highest);
    const double normalizer = highest + std::log(sum);
    if (!std::isfinite(normalizer)) throw InvalidArgument("The logits give no probabilities");
    const auto log_p = [&](int64_t label) { return logits[label] - normalizer; };

    // The places of the prefixes in the beam, by their parent's place and their label.
    std::vector<int64_t> child_places(beam_.size() * blank_, kNone);
    for (int64_t place = 0; place < std::ssize(beam_); ++place) {
      const Entry& entry = beam_[place];
      Entry next = {entry.prefix, entry.label, entry.total + log_p(blank_)};
      if (entry.label != kNone) {
        double arriving = entry.ending_in_label;
        if (const int64_t parent = tree_[tree_[entry.prefix].parent].place; parent != kNone) {
          arriving = LogAdd(arriving, beam_[parent].Before(entry.label));
          child_places[parent * blank_ + entry.label] = place;
        }
        next.ending_in_label = arriving + log_p(entry.label);
      }
      next.total = LogAdd(next.ending_in_blank, next.ending_in_label);
      Offer(next);
    }
    for (int64_t place = 0; place < std::ssize(beam_); ++place) {
      const Entry& entry = beam_[place];
      if (!HasRoomFor(entry.total)) continue;
      for (int64_t label = 0; label < blank_; ++label) {
        const int64_t child = child_places[place * blank_ + label];
        const double total = entry.Before(label) + log_p(label);
        if (child == kNone) {
          if (HasRoomFor(total)) Offer({entry.prefix, label, kImpossible, total, total, true});
        } else if (tree_[beam_[child].prefix].place == kNone) {
          // As in TensorFlow, a child that has been pushed out by now is not extended.
          beam_[child].total = kImpossible;
        }
      }
    }
    Advance();
  }

  std::vector<Path> Best(int64_t count, bool merges) const {
    if (count > std::ssize(beam_)) {
      throw InvalidArgument("Cannot give ", count, " paths when the beam has ", beam_.size());
    }
    std::vector<Path> paths(count);
    for (int64_t i = 0; i < count; ++i) {
      std::vector<int64_t>& labels = paths[i].labels;
      for (int64_t prefix = beam_[i].prefix; prefix != 0; prefix = tree_[prefix].parent) {
        const int64_t label = tree_[prefix].label;
        if (!merges || labels.empty() || labels.back() != label) labels.push_back(label);
      }
      std::ranges::reverse(labels);
      paths[i].score = beam_[i].total;
    }
    return paths;
  }

 private:
  static constexpr int64_t kNone = -1;

  struct Prefix {
    int64_t parent;
    int64_t label;
    int64_t place;  // in the beam
  };

  // The log probabilities of the alignments of one prefix.
  struct Entry {
    // Of those that `next` can follow as a new label.
    double Before(int64_t next) const { return next == label ? ending_in_blank : total; }

    int64_t prefix;  // or, while it is new, its parent
    int64_t label;
    double ending_in_blank;
    double ending_in_label = kImpossible;
    double total = 0;
    bool is_new = false;
  };

  static bool IsLikelier(const Entry& a, const Entry& b) { return a.total > b.total; }

  bool HasRoomFor(double total) const {
    return total > (std::ssize(next_) < width_ ? kImpossible : next_.front().total);
  }

  void Offer(const Entry& entry) {
    if (std::ssize(next_) == width_) {
      std::pop_heap(next_.begin(), next_.end(), IsLikelier);
      if (!next_.back().is_new) tree_[next_.back().prefix].place = kNone;
      next_.pop_back();
    }
    next_.push_back(entry);
    std::push_heap(next_.begin(), next_.end(), IsLikelier);
  }

  void Advance() {
    for (const Entry& entry : beam_) tree_[entry.prefix].place = kNone;
    std::sort_heap(next_.begin(), next_.end(), IsLikelier);
    beam_.swap(next_);
    next_.clear();
    for (int64_t place = 0; place < std::ssize(beam_); ++place) {
      Entry& entry = beam_[place];
      if (entry.is_new) {
        const auto [child, is_added] =
            children_.try_emplace(entry.prefix * blank_ + entry.label, std::ssize(tree_));
        if (is_added) tree_.push_back({entry.prefix, entry.label, kNone});
        entry.prefix = child->second;
      }
      tree_[entry.prefix].place = place;
    }
  }

  int64_t width_;
  int64_t blank_;
  std::vector<Prefix> tree_ = {{kNone, kNone, 0}};
  std::unordered_map<int64_t, int64_t> children_;
  std::vector<Entry> beam_ = {{0, kNone, 0}};  // the likeliest first
  std::vector<Entry> next_;                    // a heap, with the least likely on top
};

// Writes path number `rank` of each member as one sparse tensor.
void SetDecoded(KernelContext& k, const std::vector<std::vector<Path>>& paths, int rank,
                int ranks) {
  std::vector<int64_t> indices;
  std::vector<int64_t> values;
  Dims shape = {std::ssize(paths), 0};
  for (int64_t member = 0; member < shape[0]; ++member) {
    const std::vector<int64_t>& labels = paths[member][rank].labels;
    for (int64_t i = 0; i < std::ssize(labels); ++i) {
      indices.push_back(member);
      indices.push_back(i);
      values.push_back(labels[i]);
    }
    shape[1] = std::max(shape[1], std::ssize(labels));
  }
  k.SetOutput(rank, Int64Vector(indices).Reshaped({std::ssize(values), 2}));
  k.SetOutput(ranks + rank, Int64Vector(values));
  k.SetOutput(2 * ranks + rank, Int64Vector(shape));
}

using Decoder = std::function<std::vector<Path>(const Frames&)>;

template <typename T>
Kernel BindDecoder(const BindContext& b, Decoder decode, double logit_nanos) {
  return [logit_nanos, decode = std::move(decode), logits = CtcLogits(b.input_shape(0)),
          ranks = b.num_outputs() / 3](KernelContext& k) {
    const std::span<const int32_t> lengths =
        logits.CheckedLengths(k.input<int32_t>(1), Code::kFailedPrecondition);
    std::vector<std::vector<Path>> paths(logits.batch);
    const double nanos = static_cast<double>(logits.steps * logits.classes) * logit_nanos;
    k.pool().ParallelFor(logits.batch, nanos, [&](int64_t i, int) {
      Frames frames = {lengths[i], logits.classes,
                       std::vector<double>(lengths[i] * logits.classes)};
      for (int64_t t = 0; t < lengths[i]; ++t) {
        std::copy_n(k.input<T>(0) + logits.FrameStart(t, i), logits.classes,
                    &frames.logits[t * logits.classes]);
      }
      paths[i] = decode(frames);
      T* scores = k.output<T>(3 * ranks) + i * ranks;
      for (const Path& path : paths[i]) *scores++ = static_cast<T>(path.score);
    });
    for (int rank = 0; rank < ranks; ++rank) SetDecoded(k, paths, rank, ranks);
  };
}

Kernel BindDecoder(const BindContext& b, Decoder decode, double logit_nanos) {
  return b.input(0).dtype == DType::kFloat32
             ? BindDecoder<float>(b, std::move(decode), logit_nanos)
             : BindDecoder<double>(b, std::move(decode), logit_nanos);
}

Kernel BindGreedy(BindContext& b) {
  const bool merges = b.attr("merge_repeated").AsBool();
  return BindDecoder(
      b, [merges](const Frames& frames) { return std::vector{GreedyPath(frames, merges)}; }, 2);
}

Kernel BindBeamSearch(BindContext& b) {
  const int64_t width = b.attr("beam_width").AsInt();
  const auto search = [width, count = b.attr("top_paths").AsInt(),
                       merges = b.attr("merge_repeated").AsBool()](const Frames& frames) {
    BeamSearch beam(width, frames.classes - 1);
    for (int64_t t = 0; t < frames.steps; ++t) beam.Step(frames[t]);
    return beam.Best(count, merges);
  };
  return BindDecoder(b, search, 3 * static_cast<double>(width));
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kTypes = {DType::kFloat32, DType::kFloat64};
  kernels.Add("CTCGreedyDecoder", kTypes, BindGreedy);
  kernels.Add("CTCBeamSearchDecoder", kTypes, BindBeamSearch);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
