#include "devices/window.h"

namespace headrace {

Window Window::Of(const Dims& sizes) {
  Window window = {sizes, Dims(sizes.size(), 1)};
  for (size_t i = sizes.size(); i > 1; --i) {
    window.strides[i - 2] = window.strides[i - 1] * sizes[i - 1];
  }
  return window;
}

Window Window::Sliced(int axis, int64_t start, int64_t count, int64_t step) const {
  Window slice = *this;
  slice.offset += start * strides[axis];
  slice.sizes[axis] = count;
  slice.strides[axis] *= step;
  return slice;
}

Window Window::BroadcastTo(const Dims& target) const {
  Window repeated = {target, Dims(target.size()), offset};
  const size_t added = target.size() - sizes.size();
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != 1) repeated.strides[added + i] = strides[i];
  }
  return repeated;
}

std::vector<CopyAxis> CollapseAxes(const Window& from, const Window& to, int64_t size) {
  std::vector<CopyAxis> axes;
  for (size_t i = 0; i < to.sizes.size(); ++i) {
    const CopyAxis axis = {to.sizes[i], from.strides[i] * size, to.strides[i] * size};
    if (axis.count == 1) continue;
    if (!axes.empty() && axes.back().from_step == axis.count * axis.from_step &&
        axes.back().to_step == axis.count * axis.to_step) {
      axes.back() = {axes.back().count * axis.count, axis.from_step, axis.to_step};
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

}  // namespace headrace
