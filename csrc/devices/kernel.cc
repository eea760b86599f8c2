#include "devices/kernel.h"

#include "devices/device.h"

namespace headrace {

ThreadPool& BindContext::pool() const { return device_.pool(); }

Accelerator* BindContext::memory() const { return device_.memory(); }

FaultLog& KernelContext::faults(Accelerator& /*memory*/) {
  throw Internal("A GPU's kernel was called outside a plan");
}

}  // namespace headrace
