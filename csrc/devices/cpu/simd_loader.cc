// Chooses and loads the kernel module for this processor: see simd/module.h.

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "base/own_directory.h"
#include "base/status.h"
#include "devices/cpu/simd/module.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace headrace::simd {
namespace {

#ifdef __x86_64__
// Linux lets a process use the tile registers once it has asked, since they enlarge signal frames.
bool EnableAmx() {
  constexpr unsigned kBFloat16AndTiles = 1U << 22 | 1U << 24;
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  unsigned unused = 0;
  unsigned edx = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &edx) != 0 &&
         (edx & kBFloat16AndTiles) == kBFloat16AndTiles &&
         syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
}
#endif

// The instruction sets that this processor runs, the best last. AMX is left alone, and out, if
// another of them is `requested`.
std::vector<std::string_view> SupportedSets([[maybe_unused]] std::string_view requested) {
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
    if (std::ranges::count(sets, requested) == 0 && EnableAmx()) sets.emplace_back("amx");
  }
#endif
  return sets;
}

std::string_view ChooseSet() {
  const char* variable = std::getenv("HEADRACE_ISA");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view requested = variable != nullptr ? variable : "";
  const std::vector<std::string_view> supported = SupportedSets(requested);
  if (requested.empty()) return supported.back();
  for (const std::string_view set : supported) {
    if (set == requested) return set;
  }
  throw InvalidArgument("HEADRACE_ISA is '", requested,
                        "', which is not an instruction set that this processor runs. Unset it, ",
                        "or choose from: ", StrJoin(supported, ", "));
}

Module Load(std::string_view set) {
  const std::string path =
      StrCat(OwnDirectory(), "libheadrace_cpu_", set == "amx" ? "avx512" : set, ".so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "HR_SimdModule") : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the message is per thread.
    throw NotFound("Cannot load the ", set, " kernels: ", dlerror());
  }
  Module module = *reinterpret_cast<const Module* (*)()>(entry)();
  if (set != "amx") module.split = nullptr;
  return module;
}

}  // namespace

const Module& ActiveModule() {
  static const Module kModule = Load(ChooseSet());
  return kModule;
}

}  // namespace headrace::simd
