// The windows of a pooling, clipped to the image.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "devices/cpu/images/images.h"

namespace headrace {

class PoolWindows {
 public:
  // The inputs that one output covers along one axis. There is at least one.
  struct Span {
    int64_t start;
    int64_t size;
  };
  using Spans = std::array<std::vector<Span>, 3>;
  // Takes a run, and the offsets of its first window in the input and in the output.
  using Visitor = FunctionRef<void(const simd::WindowRun&, int64_t, int64_t)>;

  PoolWindows(const Dims& input_sizes, Spans spans);
  // Those of a pooling node whose input has the shape `images`.
  static PoolWindows Of(const BindContext& b, const Shape& images);

  int64_t image_size() const { return input_.strides[0]; }

  // Threads share the windows, so `visit` may write only to the output.
  void Gather(ThreadPool& pool, Visitor visit) const;
  // Zeroes an array like the input, for `visit` to add to. Each image stays with one thread.
  template <typename T>
  void Scatter(T* dx, ThreadPool& pool, Visitor visit) const {
    pool.ParallelFor(input_.sizes[0], 2 * row_nanos_ * static_cast<double>(rows_),
                     [&](int64_t image, int) {
                       std::fill_n(dx + image * image_size(), image_size(), T{0});
                       VisitRows(image * rows_, (image + 1) * rows_, visit);
                     });
  }

 private:
  // Windows along the width that have one size and one step.
  struct Stretch {
    int64_t first;
    int64_t count;
    int64_t step;
  };

  void VisitRows(int64_t begin, int64_t end, Visitor visit) const;

  Window input_;
  Spans spans_;
  std::vector<Stretch> stretches_;
  int64_t rows_;  // of the output, in each image
  double row_nanos_ = 20;
};

}  // namespace headrace
