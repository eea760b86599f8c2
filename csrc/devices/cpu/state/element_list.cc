#include "devices/cpu/state/element_list.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

namespace headrace {
namespace {

// Copies an array into the first corner of a larger one.
// NOLINTNEXTLINE(misc-no-recursion): one level for each axis
void CopyToCorner(const TensorType& small, const std::byte* from, const TensorType& large,
                  std::byte* to) {
  if (small.bytes() == 0) return;
  const TensorType small_row = {small.dtype, small.shape.Slice(1)};
  const TensorType large_row = {large.dtype, large.shape.Slice(1)};
  if (small_row == large_row) {
    CopyElements(small.dtype, from, to, small.shape.num_elements());
    return;
  }
  for (int64_t i = 0; i < small.shape.dim(0); ++i) {
    CopyToCorner(small_row, from + i * small_row.bytes(), large_row, to + i * large_row.bytes());
  }
}

}  // namespace

ElementList::ElementList(Batch batch, int64_t count) {
  if (count > 0) PushBack({std::make_shared<const Batch>(std::move(batch)), 0, count});
}

void ElementList::PushBack(Stretch stretch) {
  size_ += stretches_.emplace_back(std::move(stretch)).count;
}

ElementList::Stretch ElementList::PopFront(int64_t count) {
  Stretch& first = stretches_.front();
  Stretch removed = {first.batch, first.begin, std::min(count, first.count)};
  first.begin += removed.count;
  first.count -= removed.count;
  if (first.count == 0) stretches_.pop_front();
  size_ -= removed.count;
  return removed;
}

void ElementList::TakeFrom(ElementList& source, int64_t count) {
  const int64_t goal = size_ + std::min(count, source.size());
  while (size_ < goal) PushBack(source.PopFront(goal - size_));
}

Shape ElementList::BoundingShape(int component, const Shape& pattern) const {
  if (pattern.is_known()) return pattern;
  Dims sizes = pattern.dims();
  for (int axis = 0; axis < pattern.rank(); ++axis) {
    sizes[axis] = std::max<int64_t>(sizes[axis], 0);
    for (const Stretch& stretch : stretches_) {
      sizes[axis] = std::max(sizes[axis], stretch.batch->types[component].shape.dim(axis));
    }
  }
  return Shape(sizes);
}

Tensor ElementList::Join(int component, const Shape& batch, const TensorType& element) const {
  const TensorType type = {element.dtype, batch.Concat(element.shape)};
  if (stretches_.size() == 1) {
    const Tensor& whole = stretches_.front().batch->values[component];
    if (whole.type() == type) return whole;
  }
  Tensor joined(type);
  auto* to = joined.data<std::byte>();
  for (const auto& [source, begin, count] : stretches_) {
    const TensorType& given = source->types[component];
    const std::byte* from = source->values[component].data<std::byte>() + begin * given.bytes();
    if (given == element) {
      CopyElements(type.dtype, from, to, count * element.shape.num_elements());
    } else {
      if (IsPlain(type.dtype)) std::memset(to, 0, count * element.bytes());
      CopyToCorner({type.dtype, Shape{count}.Concat(given.shape)}, from,
                   {type.dtype, Shape{count}.Concat(element.shape)}, to);
    }
    to += count * element.bytes();
  }
  return joined;
}

}  // namespace headrace
