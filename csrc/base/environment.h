#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "base/status.h"

namespace headrace {

inline std::optional<std::string> Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only read
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

// The value of a variable that must be one of the digits up to `most`, which is 1 or 2.
inline int Setting(const char* name, int most, int fallback) {
  const std::string text = Environment(name).value_or("");
  if (text.empty()) return fallback;
  if (text.size() == 1 && text[0] >= '0' && text[0] <= '0' + most) return text[0] - '0';
  throw InvalidArgument(name, " must be ", most == 1 ? "0 or 1" : "0, 1 or 2", ", but is '", text,
                        "'");
}

}  // namespace headrace
