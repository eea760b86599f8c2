#include "base/files.h"

#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindRead(BindContext&) {
  return [](KernelContext& k) { *k.output<std::string>(0) = ReadFile(*k.input<std::string>(0)); };
}

Kernel BindWrite(BindContext&) {
  return [](KernelContext& k) { WriteFile(*k.input<std::string>(0), *k.input<std::string>(1)); };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("ReadFile", kAllTypes, BindRead);
  kernels.Add("WriteFile", kAllTypes, BindWrite);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
