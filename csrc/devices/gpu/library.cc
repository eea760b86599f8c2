#include "devices/gpu/library.h"

#include <dlfcn.h>

#include "base/status.h"

namespace headrace::gpu {

Library::Library(const std::vector<std::string>& paths) {
  for (size_t i = 0; i < paths.size() && handle_ == nullptr; ++i) {
    path_ = paths[i];
    handle_ = dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL);
  }
}

void* Library::Symbol(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw FailedPrecondition(path_, " is too old: it has no ", name);
  return symbol;
}

}  // namespace headrace::gpu
