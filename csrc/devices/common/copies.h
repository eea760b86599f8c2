// A kernel that is a fixed list of strided copies, on any device.
#pragma once

#include <utility>
#include <vector>

#include "devices/kernel.h"
#include "devices/window.h"

namespace headrace {

// Collects copies, which run in that order.
class Copies {
 public:
  // Sources other than an input.
  static constexpr int kConstant = -1;  // zero, unless another scalar is given
  static constexpr int kOutput = -2;
  static constexpr int kScratch = -3;  // which may stand for an output too

  struct Step {
    int source;
    int output;
    Window from;
    Window to;
  };

  explicit Copies(const BindContext& b, Tensor constant = {})
      : b_(b), constant_(std::move(constant)) {}

  // The source's window is broadcast to the target's.
  Copies& Add(int source, const Window& from, const Window& to, int output = 0);
  // To all of an output, whose shape may differ from the window's as by a reshape.
  Copies& Read(int source, const Window& from, int output = 0) {
    return Add(source, from, Window::Of(from.sizes), output);
  }

  Kernel Bind() const;

 private:
  const BindContext& b_;
  Tensor constant_;
  std::vector<Step> steps_;
};

}  // namespace headrace
