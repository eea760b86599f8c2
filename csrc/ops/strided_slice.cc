#include "ops/strided_slice.h"

#include <algorithm>
#include <utility>

namespace headrace::array {
namespace {

// One bit for each entry of a slice.
class Mask {
 public:
  Mask(const NodeInfo& node, std::string_view name)
      : bits_(static_cast<uint64_t>(node.attr(name).AsInt())) {}

  bool operator[](size_t entry) const { return entry < 64 && (bits_ >> entry & 1U) != 0; }

 private:
  uint64_t bits_;
};

AxisRange Index(std::optional<int64_t> index, int64_t size, int64_t step) {
  if (step < 0) throw InvalidArgument("An index cannot have a negative stride");
  if (!index || size == kUnknownDim) return {};
  if (*index < -size || *index >= size) {
    throw InvalidArgument("Index ", *index, " is out of bounds for an axis of size ", size);
  }
  return {*index < 0 ? *index + size : *index, 1, 1};
}

// Python's begin:end:step, where either end may be left open.
AxisRange Range(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                int64_t size) {
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = size + lowest;
  const auto clamp = [&](int64_t i) { return std::clamp(i < 0 ? i + size : i, lowest, highest); };
  const auto [open_begin, open_end] =
      step > 0 ? std::pair(lowest, highest) : std::pair(highest, lowest);
  const int64_t first = begin ? clamp(*begin) : open_begin;
  const int64_t distance = (end ? clamp(*end) : open_end) - first;
  if (step > 0 ? distance <= 0 : distance >= 0) return {0, 0, 1};
  const int64_t count = (distance + (step > 0 ? -1 : 1)) / step + 1;
  // A step that is never taken could overflow once it is multiplied by a stride.
  return {first, count, count > 1 ? step : 1};
}

}  // namespace

ResolvedSlice ResolveSlice(const NodeInfo& node, const Shape& input,
                           const std::optional<Dims>& begin, const std::optional<Dims>& end,
                           const Dims& strides) {
  const Mask open_begin(node, "begin_mask");
  const Mask open_end(node, "end_mask");
  const Mask ellipsis(node, "ellipsis_mask");
  const Mask new_axis(node, "new_axis_mask");
  const Mask shrink(node, "shrink_axis_mask");

  int ellipses = 0;
  int named_axes = 0;
  for (size_t i = 0; i < strides.size(); ++i) {
    ellipses += static_cast<int>(ellipsis[i]);
    named_axes += static_cast<int>(!ellipsis[i] && !new_axis[i]);
  }
  if (ellipses > 1) throw InvalidArgument("A slice may have only one ellipsis");
  if (named_axes > input.rank()) {
    throw InvalidArgument("Too many indices: ", named_axes, " for a tensor of shape ", input);
  }

  std::vector<AxisRange> ranges;
  Dims dims;
  const auto take_unnamed_axes = [&] {
    for (int i = named_axes; i < input.rank(); ++i) {
      dims.push_back(input.dim(std::ssize(ranges)));
      ranges.push_back({0, dims.back(), 1});
    }
  };
  for (size_t i = 0; i < strides.size(); ++i) {
    if (ellipsis[i]) {
      take_unnamed_axes();
      continue;
    }
    if (new_axis[i]) {
      dims.push_back(1);
      continue;
    }
    if (strides[i] == 0) throw InvalidArgument("A slice's stride must not be zero");
    const int64_t size = input.dim(std::ssize(ranges));
    const auto entry = [i](const std::optional<Dims>& list, bool is_open) {
      return list && !is_open ? std::optional((*list)[i]) : std::nullopt;
    };
    if (shrink[i]) {
      ranges.push_back(Index(entry(begin, false), size, strides[i]));
      continue;
    }
    const bool is_known = size != kUnknownDim && (begin || open_begin[i]) && (end || open_end[i]);
    ranges.push_back(
        is_known ? Range(entry(begin, open_begin[i]), entry(end, open_end[i]), strides[i], size)
                 : AxisRange());
    dims.push_back(ranges.back().count);
  }
  if (ellipses == 0) take_unnamed_axes();
  return {std::move(ranges), Shape(std::move(dims))};
}

}  // namespace headrace::array
