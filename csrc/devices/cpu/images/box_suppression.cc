// Non-maximum suppression: choosing the best boxes that do not overlap too much.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "devices/cpu/converted.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

struct Candidate {
  int32_t index;
  float score;
  // It has been compared with this many of the chosen boxes.
  size_t compared = 0;

  // Of two that have one score, the earlier is the better.
  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

struct Limits {
  int64_t count;
  float overlap;  // a box that overlaps a chosen one this much is dropped
  float score = -std::numeric_limits<float>::infinity();
  float sigma = 0;  // if positive, lesser overlaps lower a box's score (Bodla et al., 2017)
};

using Overlap = FunctionRef<float(int64_t candidate, int64_t chosen)>;

// The score of box i is scores[i * stride].
std::vector<Candidate> Choose(const float* scores, int64_t count, int64_t stride,
                              Overlap overlap_of, const Limits& limits) {
  std::vector<Candidate> heap;
  const auto offer = [&](const Candidate& candidate) {
    if (candidate.score > limits.score) {
      heap.push_back(candidate);
      std::push_heap(heap.begin(), heap.end());
    }
  };
  for (int64_t i = 0; i < count; ++i) offer({static_cast<int32_t>(i), scores[i * stride]});

  std::vector<Candidate> chosen;
  while (!heap.empty() && std::ssize(chosen) < limits.count) {
    std::pop_heap(heap.begin(), heap.end());
    const Candidate best = heap.back();
    heap.pop_back();
    float score = best.score;
    bool is_dropped = false;
    for (size_t i = chosen.size(); i > best.compared && !is_dropped; --i) {
      const float overlap = overlap_of(best.index, chosen[i - 1].index);
      is_dropped = overlap >= limits.overlap;
      if (limits.sigma > 0) score *= std::exp(-0.5F / limits.sigma * overlap * overlap);
    }
    if (is_dropped) continue;
    if (score == best.score) {
      chosen.push_back(best);
    } else {
      offer({best.index, score, chosen.size()});
    }
  }
  return chosen;
}

// Intersection over union. A box may give its corners in either order.
float BoxOverlap(const float* a, const float* b) {
  const auto shared = [&](int i) {
    const float end = std::min(std::max(a[i], a[i + 2]), std::max(b[i], b[i + 2]));
    return std::max(end - std::max(std::min(a[i], a[i + 2]), std::min(b[i], b[i + 2])), 0.0F);
  };
  const auto area = [](const float* box) {
    return std::abs((box[2] - box[0]) * (box[3] - box[1]));
  };
  const float intersection = shared(0) * shared(1);
  return intersection > 0 ? intersection / (area(a) + area(b) - intersection) : 0;
}

void CheckThreshold(float threshold) {
  if (std::isnan(threshold) || threshold < 0 || threshold > 1) {
    throw InvalidArgument("iou_threshold must be in [0, 1], but is ", threshold);
  }
}

std::vector<Candidate> ChooseBoxes(const float* boxes, int64_t box_stride, const float* scores,
                                   int64_t count, int64_t score_stride, const Limits& limits) {
  const auto overlap = [&](int64_t i, int64_t j) {
    return BoxOverlap(boxes + i * box_stride, boxes + j * box_stride);
  };
  return Choose(scores, count, score_stride, overlap, limits);
}

// A field of the candidates, padded with zeros to `size`.
template <typename T>
Tensor Column(const std::vector<Candidate>& chosen, T Candidate::* field, int64_t size) {
  Tensor column = Tensor::Filled(kDTypeOf<T>, {size}, 0);
  for (size_t i = 0; i < chosen.size(); ++i) column.data<T>()[i] = chosen[i].*field;
  return column;
}

// Serves every version, by the inputs and outputs that it has.
Kernel BindSuppression(BindContext& b) {
  std::vector<TensorType> types;
  types.reserve(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) types.push_back(b.input(i));
  const AttrValue* threshold = b.node().attrs.Find("iou_threshold");
  const Limits fixed = {b.input_value(2).ToInts()[0],
                        threshold != nullptr ? threshold->AsFloat() : 0};
  return [types, fixed, padded_size = b.output_shape(0).dim(0),
          outputs = b.num_outputs()](KernelContext& k) {
    const auto floats = [&](int i) { return Converted(types[i], k.input(i), DType::kFloat32); };
    Limits limits = fixed;
    if (types.size() > 3) limits.overlap = *floats(3).data<float>();
    if (types.size() > 4) limits.score = *floats(4).data<float>();
    if (types.size() > 5) limits.sigma = *floats(5).data<float>();
    CheckThreshold(limits.overlap);
    if (limits.sigma < 0) throw InvalidArgument("soft_nms_sigma must not be negative");
    const std::vector<Candidate> chosen = ChooseBoxes(
        floats(0).data<float>(), 4, floats(1).data<float>(), types[1].shape.dim(0), 1, limits);
    const int64_t size = std::max(padded_size, std::ssize(chosen));
    k.SetOutput(0, Column(chosen, &Candidate::index, size));
    if (outputs > 2)
      k.SetOutput(1, Converted(Column(chosen, &Candidate::score, size), types[1].dtype));
    if (outputs > 1) *k.output<int32_t>(outputs - 1) = static_cast<int32_t>(chosen.size());
  };
}

Kernel BindOverlaps(BindContext& b) {
  return [count = b.input_shape(1).dim(0)](KernelContext& k) {
    const auto overlap = [&](int64_t i, int64_t j) { return k.input<float>(0)[i * count + j]; };
    const std::vector<Candidate> chosen =
        Choose(k.input<float>(1), count, 1, overlap,
               {*k.input<int32_t>(2), *k.input<float>(3), *k.input<float>(4)});
    k.SetOutput(0, Column(chosen, &Candidate::index, std::ssize(chosen)));
  };
}

struct Detection {
  const float* box;
  float score;
  int64_t label;

  bool operator<(const Detection& other) const { return score < other.score; }
};

// Suppresses within each class of an image, and then keeps the best of all classes.
Kernel BindCombined(BindContext& b) {
  return [shape = b.input_shape(0).dims(), classes = b.input_shape(1).dim(2),
          size = b.output_shape(1).dim(1),
          clips = b.attr("clip_boxes").AsBool()](KernelContext& k) {
    const int64_t count = shape[1];
    const int64_t stride = 4 * shape[2];
    CheckThreshold(*k.input<float>(4));
    // This op alone keeps a box whose overlap is exactly the threshold. A denormal would count as
    // 0.
    const float threshold =
        std::max(std::nextafter(*k.input<float>(4), 2.0F), std::numeric_limits<float>::min());
    const Limits limits = {*k.input<int32_t>(2), threshold, *k.input<float>(5)};
    k.pool().ParallelFor(shape[0], 20.0 * count * classes, [&](int64_t n, int) {
      std::vector<Detection> found;
      for (int64_t label = 0; label < classes && count > 0; ++label) {
        const float* boxes = k.input<float>(0) + n * count * stride + label % shape[2] * 4;
        const float* scores = k.input<float>(1) + n * count * classes + label;
        for (const Candidate& each : ChooseBoxes(boxes, stride, scores, count, classes, limits)) {
          found.push_back({boxes + each.index * stride, each.score, label});
          std::push_heap(found.begin(), found.end());
        }
      }
      k.output<int32_t>(3)[n] = static_cast<int32_t>(std::min(std::ssize(found), size));
      constexpr std::array<float, 4> kNoBox{};
      for (int64_t i = n * size; i < (n + 1) * size; ++i) {
        Detection best = {kNoBox.data(), 0, 0};
        if (!found.empty()) {
          best = found.front();
          std::pop_heap(found.begin(), found.end());
          found.pop_back();
        }
        for (int j = 0; j < 4; ++j) {
          k.output<float>(0)[4 * i + j] = clips ? std::clamp(best.box[j], 0.0F, 1.0F) : best.box[j];
        }
        k.output<float>(1)[i] = best.score;
        k.output<float>(2)[i] = static_cast<float>(best.label);
      }
    });
  };
}

void AddKernels(KernelRegistry& kernels) {
  for (const char* version : {"", "V2", "V3", "V4", "V5"}) {
    kernels.Add(StrCat("NonMaxSuppression", version), kFloatTypes, BindSuppression);
  }
  kernels.Add("NonMaxSuppressionWithOverlaps", kAllTypes, BindOverlaps);
  kernels.Add("CombinedNonMaxSuppression", kAllTypes, BindCombined);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
