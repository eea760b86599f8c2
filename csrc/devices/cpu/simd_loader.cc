// Chooses and loads the kernel module for this processor: see simd/module.h.

#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "devices/cpu/simd/module.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace headrace::simd {
namespace {

// The instruction sets that this processor runs, the best last.
std::vector<std::string_view> SupportedSets() {
  std::vector<std::string_view> sets = {"baseline"};
#ifdef __x86_64__
  // These builtins also ask whether the operating system saves the wider registers.
  __builtin_cpu_init();
  unsigned unused = 0;
  unsigned ecx = 0;
  const bool has_f16c =
      __get_cpuid(1, &unused, &unused, &ecx, &unused) != 0 && (ecx & bit_F16C) != 0;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !has_f16c) return sets;
  sets.emplace_back("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    sets.emplace_back("avx512");
  }
#endif
  return sets;
}

std::string_view ChooseSet() {
  const std::vector<std::string_view> supported = SupportedSets();
  const char* requested = std::getenv("HEADRACE_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (requested == nullptr || *requested == '\0') return supported.back();
  for (const std::string_view set : supported) {
    if (set == requested) return set;
  }
  throw InvalidArgument("HEADRACE_ISA is '", requested,
                        "', which is not an instruction set that this processor runs. Unset it, ",
                        "or choose from: ", StrJoin(supported, ", "));
}

// The directory of the library or program that this code is linked into, with its final slash.
std::string FindOwnDirectory() {
  Dl_info info{};
  const bool found = dladdr(reinterpret_cast<void*>(&FindOwnDirectory), &info) != 0;
  char* resolved = found ? realpath(info.dli_fname, nullptr) : nullptr;
  // A program's own name is only its argv[0], which need not be a path.
  if (resolved == nullptr) resolved = realpath("/proc/self/exe", nullptr);
  if (resolved == nullptr) return {};
  const std::string path = resolved;
  std::free(resolved);
  return path.substr(0, path.rfind('/') + 1);
}

// Found at load time, as the name may be relative and the program may change its directory.
const std::string kOwnDirectory = FindOwnDirectory();

const Module& Load(std::string_view set) {
  const std::string path = StrCat(kOwnDirectory, "libheadrace_cpu_", set, ".so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "HR_SimdModule") : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is per thread.
    throw NotFound("Cannot load the ", set, " kernels: ", dlerror());
  }
  return *reinterpret_cast<const Module* (*)()>(entry)();
}

}  // namespace

const Module& ActiveModule() {
  static const Module& module = Load(ChooseSet());
  return module;
}

}  // namespace headrace::simd
