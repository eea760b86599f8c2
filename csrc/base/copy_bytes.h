#pragma once

#include <cstddef>
#include <cstring>

namespace headrace {

// std::memcpy, without the call for the usual scalars.
inline void CopyBytes(void* to, const void* from, size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace headrace
