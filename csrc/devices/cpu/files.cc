#include "base/files.h"

#include <algorithm>
#include <span>

#include "devices/cpu/strings/string_vector.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

Kernel BindRead(BindContext&) {
  return [](KernelContext& k) { *k.output<std::string>(0) = ReadFile(*k.input<std::string>(0)); };
}

Kernel BindWrite(BindContext&) {
  return [](KernelContext& k) { WriteFile(*k.input<std::string>(0), *k.input<std::string>(1)); };
}

// A pattern that starts in the working directory gives paths that start with "./".
Kernel BindMatching(BindContext& b) {
  return [count = b.input_shape(0).num_elements()](KernelContext& k) {
    std::vector<std::string> paths;
    for (const std::string& pattern : std::span(k.input<std::string>(0), count)) {
      const bool has_directory = pattern.find('/') < pattern.find_first_of("*?[\\");
      for (const std::string& path : MatchingFiles(pattern)) {
        paths.push_back(has_directory ? path : "./" + path);
      }
    }
    std::ranges::sort(paths);
    k.SetOutput(0, StringVector(std::move(paths)));
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("MatchingFiles", kAllTypes, BindMatching);
  kernels.Add("ReadFile", kAllTypes, BindRead);
  kernels.Add("WriteFile", kAllTypes, BindWrite);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
