#include "base/own_directory.h"

#include <dlfcn.h>

#include <cstdlib>

namespace headrace {
namespace {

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

}  // namespace

const std::string& OwnDirectory() { return kOwnDirectory; }

}  // namespace headrace
