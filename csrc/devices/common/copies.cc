#include "devices/common/copies.h"

#include "devices/cpu/strided_copy.h"
#include "devices/gpu/kernels/copies.h"

namespace headrace {

Copies& Copies::Add(int source, const Window& from, const Window& to, int output) {
  if (source == kConstant && !constant_.present()) constant_ = ZeroOf(b_.output(0).dtype);
  steps_.push_back({source, output, from.BroadcastTo(to.sizes), to});
  return *this;
}

Kernel Copies::Bind() const {
  if (b_.memory() != nullptr) return gpu::BindCopies(b_, steps_, constant_);
  struct Bound {
    int source;
    int output;
    StridedCopy copy;
  };
  std::vector<Bound> steps;
  steps.reserve(steps_.size());
  for (const Step& step : steps_)
    steps.push_back({step.source, step.output, {b_.output(0).dtype, step.from, step.to}});
  return [steps = std::move(steps), constant = constant_](KernelContext& k) {
    for (const Bound& step : steps) {
      void* to = step.output == kScratch ? k.scratch() : k.output(step.output);
      const void* from = step.source >= 0           ? k.input(step.source)
                         : step.source == kConstant ? constant.data()
                         : step.source == kOutput   ? to
                                                    : k.scratch();
      step.copy(from, to, k.pool());
    }
  };
}

}  // namespace headrace
