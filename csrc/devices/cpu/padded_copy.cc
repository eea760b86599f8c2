#include "devices/cpu/padded_copy.h"

namespace headrace {

PaddedCopy::PaddedCopy(DType dtype, const Dims& sizes, const Dims& before, const Dims& after)
    : zero_(ZeroOf(dtype)) {
  Dims grown = sizes;
  for (size_t i = 0; i < sizes.size(); ++i)
    grown[i] = AddDims(sizes[i], AddDims(before[i], after[i]));
  const size_t bytes = TensorType{dtype, Shape(grown)}.bytes();
  padded_ = Window::Of(grown);
  if (grown == sizes) return;
  bytes_ = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  Window inner = padded_;
  for (int axis = 0; axis < std::ssize(sizes); ++axis) {
    for (const Window& margin : {inner.Sliced(axis, 0, before[axis]),
                                 inner.Sliced(axis, before[axis] + sizes[axis], after[axis])}) {
      if (margin.sizes[axis] > 0)
        copies_.emplace_back(dtype, Window().BroadcastTo(margin.sizes), margin);
    }
    inner = inner.Sliced(axis, before[axis], sizes[axis]);
  }
  copies_.emplace_back(dtype, Window::Of(sizes), inner);
}

const void* PaddedCopy::operator()(const void* from, void* memory, ThreadPool& pool) const {
  if (copies_.empty()) return from;
  for (const StridedCopy& copy : copies_) {
    copy(&copy == &copies_.back() ? from : zero_.data(), memory, pool);
  }
  return memory;
}

}  // namespace headrace
