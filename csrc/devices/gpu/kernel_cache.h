// Compiled kernels on disk. It is only a cache: a file that is missing, damaged or cannot be
// written costs a compilation, and is no error.
#pragma once

#include <string>

namespace headrace::gpu {

// `key` is all that the binary was made from. Empty if there is none.
std::string FindCachedKernel(const std::string& key);
void CacheKernel(const std::string& key, const std::string& binary);

}  // namespace headrace::gpu
