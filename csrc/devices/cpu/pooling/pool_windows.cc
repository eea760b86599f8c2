#include "devices/cpu/pooling/pool_windows.h"

#include <utility>

#include "devices/common/windows.h"

namespace headrace {
namespace {

std::vector<PoolWindows::Span> SpansOf(const WindowAxis& axis) {
  std::vector<PoolWindows::Span> spans(axis.output);
  for (int64_t i = 0; i < axis.output; ++i) {
    const int64_t start = i * axis.stride - axis.before;
    spans[i].start = std::max<int64_t>(start, 0);
    spans[i].size = std::min(start + axis.taps, axis.input) - spans[i].start;
  }
  return spans;
}

}  // namespace

PoolWindows::PoolWindows(const Dims& input_sizes, Spans spans)
    : input_(Window::Of(input_sizes)),
      spans_(std::move(spans)),
      rows_(std::ssize(spans_[0]) * std::ssize(spans_[1])) {
  const std::vector<Span>& across = spans_[2];
  for (int64_t i = 0; i < std::ssize(across); ++i) {
    const int64_t step = i > 0 ? across[i].start - across[i - 1].start : 0;
    if (i > 0 && across[i].size == across[i - 1].size &&
        (stretches_.back().count == 1 || stretches_.back().step == step)) {
      stretches_.back() = {stretches_.back().first, stretches_.back().count + 1, step};
    } else {
      stretches_.push_back({i, 1, 0});
    }
    const int64_t taps = spans_[0][0].size * spans_[1][0].size * across[i].size;
    row_nanos_ += static_cast<double>(taps) * (0.5 + 0.05 * static_cast<double>(input_sizes[4]));
  }
}

PoolWindows PoolWindows::Of(const BindContext& b, const Shape& images) {
  const SlidingWindow window = PoolingWindow(b, images);
  const auto& [z, y, x] = window.axes;
  return {ImageSizes(window.batch, window.Each(&WindowAxis::input), window.channels),
          {SpansOf(z), SpansOf(y), SpansOf(x)}};
}

void PoolWindows::Gather(ThreadPool& pool, Visitor visit) const {
  pool.ParallelRanges(input_.sizes[0] * rows_, row_nanos_,
                      [&](int64_t begin, int64_t end) { VisitRows(begin, end, visit); });
}

void PoolWindows::VisitRows(int64_t begin, int64_t end, Visitor visit) const {
  const int64_t* strides = input_.strides.data();
  const int64_t channels = strides[3];
  const int64_t height = std::ssize(spans_[1]);
  std::vector<int64_t> taps;
  std::array<int64_t, 3> listed = {};  // the sizes of the window that `taps` describes
  for (int64_t row = begin; row < end; ++row) {
    const Span z = spans_[0][row % rows_ / height];
    const Span y = spans_[1][row % height];
    for (const Stretch& stretch : stretches_) {
      const Span x = spans_[2][stretch.first];
      if (const std::array sizes = {z.size, y.size, x.size};
          std::exchange(listed, sizes) != sizes) {
        taps.clear();
        for (int64_t i = 0; i < z.size; ++i) {
          for (int64_t j = 0; j < y.size; ++j) {
            for (int64_t k = 0; k < x.size; ++k)
              taps.push_back(i * strides[1] + j * strides[2] + k * channels);
          }
        }
      }
      visit({stretch.count, stretch.step * channels, channels, taps.data(), std::ssize(taps)},
            row / rows_ * strides[0] + z.start * strides[1] + y.start * strides[2] +
                x.start * channels,
            (row * std::ssize(spans_[2]) + stretch.first) * channels);
    }
  }
}

}  // namespace headrace
