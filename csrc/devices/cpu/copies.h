// A kernel that is a fixed list of strided copies.
#pragma once

#include <utility>
#include <vector>

#include "devices/cpu/strided_copy.h"
#include "devices/kernel.h"

namespace headrace {

// Collects copies, and runs them in that order.
class Copies {
 public:
  // Sources other than an input.
  static constexpr int kConstant = -1;  // zero, unless another scalar is given
  static constexpr int kOutput = -2;

  explicit Copies(const BindContext& b, Tensor constant = {})
      : dtype_(b.output(0).dtype), constant_(std::move(constant)) {}

  // The source's window is broadcast to the target's.
  Copies& Add(int source, const Window& from, const Window& to, int output = 0) {
    if (source == kConstant && !constant_.present()) constant_ = ZeroOf(dtype_);
    steps_.push_back({source, output, {dtype_, from.BroadcastTo(to.sizes), to}});
    return *this;
  }
  // To all of an output, whose shape may differ from the window's as by a reshape.
  Copies& Read(int source, const Window& from, int output = 0) {
    return Add(source, from, Window::Of(from.sizes), output);
  }

  void operator()(KernelContext& k) const {
    for (const Step& step : steps_) {
      void* to = k.output(step.output);
      const void* from = step.source >= 0         ? k.input(step.source)
                         : step.source == kOutput ? to
                                                  : constant_.data();
      step.copy(from, to, k.pool());
    }
  }

 private:
  struct Step {
    int source;
    int output;
    StridedCopy copy;
  };

  DType dtype_;
  Tensor constant_;
  std::vector<Step> steps_;
};

}  // namespace headrace
