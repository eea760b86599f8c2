// A file is its key, a zero, the binary's fingerprint in decimal, a zero, and the binary. The key
// ends in the kernel's source, so the file also shows what ran.
#include "devices/gpu/kernel_cache.h"

#include <cstdio>
#include <random>

#include "base/environment.h"
#include "base/files.h"
#include "base/hashes.h"
#include "base/status.h"

namespace headrace::gpu {
namespace {

// Empty if there is no place for it.
std::string PathFor(const std::string& key) {
  const std::string file = StrCat("/kernels/", Fingerprint64(key));
  for (const auto& [variable, below] : {std::pair{"HEADRACE_CACHE_DIR", ""},
                                        {"XDG_CACHE_HOME", "/headrace"},
                                        {"HOME", "/.cache/headrace"}}) {
    const std::string root = Environment(variable).value_or("");
    if (!root.empty()) return StrCat(root, below, file);
  }
  return "";
}

std::string Contents(const std::string& key, std::string_view binary) {
  return StrCat(key, '\0', Fingerprint64(binary), '\0', binary);
}

}  // namespace

std::string FindCachedKernel(const std::string& key) {
  const std::string path = PathFor(key);
  if (StatusOf(path).kind != FileStatus::Kind::kFile) return "";
  try {
    const std::string contents = ReadFile(path);
    std::string binary = contents.substr(contents.find('\0', key.size() + 1) + 1);
    return contents == Contents(key, binary) ? binary : "";
  } catch (const Error&) {
    return "";
  }
}

void CacheKernel(const std::string& key, const std::string& binary) {
  const std::string path = PathFor(key);
  if (path.empty() || binary.empty()) return;
  // Other processes may be writing the same kernel.
  const std::string draft = StrCat(path, '.', std::random_device()());
  try {
    WriteFile(draft, Contents(key, binary));
    Rename(draft, path);
  } catch (const Error&) {
    (void)std::remove(draft.c_str());
  }
}

}  // namespace headrace::gpu
