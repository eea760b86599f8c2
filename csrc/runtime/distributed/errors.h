// Errors as they travel between processes.
#pragma once

#include <cstdint>

#include "base/status.h"

namespace headrace {

// NOLINTBEGIN(readability-identifier-naming): they are called like functions.
// A task cannot be reached. It may come back.
inline constexpr ErrorFactory<Code::kUnavailable> Unavailable;
// A task no longer has what the session left there, so only a new session can go on.
inline constexpr ErrorFactory<Code::kAborted> Aborted;
// NOLINTEND(readability-identifier-naming)

// Unknown, if the number is not that of an error.
inline Code ErrorCodeNumbered(int64_t number) {
  const bool is_known = number > 0 && number <= static_cast<int>(Code::kUnauthenticated);
  return is_known ? static_cast<Code>(number) : Code::kUnknown;
}

}  // namespace headrace
