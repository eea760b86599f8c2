// The CTC loss and its gradient, by the forward-backward algorithm.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "devices/cpu/ctc_logits.h"
#include "devices/cpu/simd/dense.h"
#include "devices/cpu/simd/module.h"
#include "devices/cpu/sparse/coordinates.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

// The chances of two prefixes can differ by more than a double spans. With this type's exponent
// they need no logarithms, only a new scale at each step.
using Mass = long double;

// The states that an alignment passes through: the labels, with a blank around each.
class Lattice {
 public:
  Lattice(std::span<const int32_t> labels, int32_t blank, bool merges_repeats)
      : states_(2 * labels.size() + 1, {blank, true, false}) {
    for (size_t i = 0; i < labels.size(); ++i) {
      const bool needs_blank = i == 0 || (merges_repeats && labels[i] == labels[i - 1]);
      states_[2 * i + 1] = {labels[i], merges_repeats, !needs_blank};
    }
  }

  // Turns the probabilities of the frames, which are `stride` apart, into the gradient, and
  // returns the loss. If no alignment is possible that is infinite, and they stay as they are.
  template <typename T>
  T Differentiate(T* frames, int64_t steps, int64_t stride) const {
    const int64_t count = std::ssize(states_);
    std::vector<Mass> forward(steps * count);
    std::vector<Mass> scales(steps);
    double loss = 0;
    for (int64_t t = 0; t < steps; ++t) {
      Mass* now = &forward[t * count];
      Mass total = 0;
      // The states that can be reached by now, and from which the end can still be.
      const int64_t end = std::min(count, 2 * t + 2);
      for (int64_t s = std::max<int64_t>(count - 2 * (steps - t), 0); s < end; ++s) {
        const Mass arriving = t == 0 ? 1 : Arriving(now - count, s) * scales[t - 1];
        total += now[s] = arriving * frames[t * stride + states_[s].label];
      }
      if (total == 0) return std::numeric_limits<T>::infinity();
      scales[t] = 1 / total;
      loss -= static_cast<double>(std::log(total));
    }

    std::vector<Mass> backward(count, 1);
    std::vector<Mass> emitted(count);
    for (int64_t t = steps - 1; t >= 0; --t) {
      T* frame = frames + t * stride;
      const Mass* now = &forward[t * count];
      for (int64_t s = 0; s < count; ++s) {
        backward[s] = now[s] == 0 ? 0 : backward[s] * scales[t];
        emitted[s] = backward[s] * frame[states_[s].label];
      }
      for (int64_t s = 0; s < count; ++s) {
        frame[states_[s].label] -= static_cast<T>(now[s] * backward[s]);
        backward[s] = Leaving(emitted.data(), s);
      }
    }
    return static_cast<T>(loss);
  }

 private:
  struct State {
    int32_t label;
    bool can_stay;
    bool can_skip_blank;  // the one before it
  };

  Mass Arriving(const Mass* before, int64_t s) const {
    return (states_[s].can_stay ? before[s] : 0) + (s > 0 ? before[s - 1] : 0) +
           (states_[s].can_skip_blank ? before[s - 2] : 0);
  }
  Mass Leaving(const Mass* after, int64_t s) const {
    const int64_t count = std::ssize(states_);
    return (states_[s].can_stay ? after[s] : 0) + (s + 1 < count ? after[s + 1] : 0) +
           (s + 2 < count && states_[s + 2].can_skip_blank ? after[s + 2] : 0);
  }

  std::vector<State> states_;
};

// The labels of each member of the batch. Blanks may pad them at the end.
std::vector<std::vector<int32_t>> ReadLabels(const Coordinates& indices, const int32_t* values,
                                             const CtcLogits& logits, bool collapses) {
  indices.CheckWithin(Dims{logits.batch, INT64_MAX});
  std::vector<std::vector<int32_t>> labels(logits.batch);
  for (int64_t i = 0; i < indices.count(); ++i) {
    if (i > 0 && Compare(indices[i - 1], indices[i]) >= 0) {
      throw InvalidArgument("labels_indices[", i, "] is repeated or out of order");
    }
    const bool follows = i > 0 && indices[i - 1][0] == indices[i][0];
    if (values[i] >= logits.blank || (collapses && follows && values[i] == values[i - 1])) continue;
    if (values[i] < 0 || (follows && values[i - 1] >= logits.blank)) {
      throw InvalidArgument("Labels must be in [0, ", logits.blank, "), but member ", indices[i][0],
                            " has ", values[i] < 0 ? values[i] : values[i - 1]);
    }
    labels[indices[i][0]].push_back(values[i]);
  }
  return labels;
}

template <typename T>
Kernel BindLoss(BindContext& b) {
  return
      [logits = CtcLogits(b.input_shape(0)), matrix = b.input_shape(1), bytes = b.output(1).bytes(),
       softmax = simd::ActiveModule().dense->of<T>().softmax.softmax,
       collapses = b.attr("preprocess_collapse_repeated").AsBool(),
       merges = b.attr("ctc_merge_repeated").AsBool(),
       ignores_long = b.attr("ignore_longer_outputs_than_inputs").AsBool()](KernelContext& k) {
        const std::span<const int32_t> lengths =
            logits.CheckedLengths(k.input<int32_t>(3), Code::kInvalidArgument);
        const std::vector<std::vector<int32_t>> labels =
            ReadLabels({k.input<int64_t>(1), matrix}, k.input<int32_t>(2), logits, collapses);
        for (int64_t i = 0; !ignores_long && i < logits.batch; ++i) {
          if (std::ssize(labels[i]) > lengths[i]) {
            throw InvalidArgument("Not enough time: member ", i, " has ", labels[i].size(),
                                  " labels and ", lengths[i], " steps");
          }
        }
        std::memset(k.output(1), 0, bytes);
        const double nanos = static_cast<double>(logits.steps * (logits.classes + 200));
        k.pool().ParallelFor(logits.batch, nanos, [&](int64_t i, int) {
          k.output<T>(0)[i] = 0;
          if (lengths[i] == 0 || std::ssize(labels[i]) > lengths[i]) return;
          for (int64_t t = 0; t < lengths[i]; ++t) {
            const int64_t start = logits.FrameStart(t, i);
            softmax(k.input<T>(0) + start, 1, logits.classes, k.output<T>(1) + start);
          }
          k.output<T>(0)[i] = Lattice(labels[i], logits.blank, merges)
                                  .Differentiate(k.output<T>(1) + logits.FrameStart(0, i),
                                                 lengths[i], logits.FrameStart(1, 0));
        });
      };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("CTCLoss", {DType::kFloat32}, BindLoss<float>);
  kernels.Add("CTCLoss", {DType::kFloat64}, BindLoss<double>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
