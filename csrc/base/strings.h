// Building messages out of mixed values.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace headrace {

// A type becomes printable by declaring an overload of AppendTo beside itself.
inline void AppendTo(std::string& text, std::string_view value) { text += value; }
void AppendTo(std::string& text, double value);
template <std::integral T>
void AppendTo(std::string& text, T value) {
  if constexpr (std::same_as<T, char>) {
    text += value;
  } else {
    text += std::to_string(value);
  }
}

template <typename... Parts>
std::string StrCat(const Parts&... parts) {
  std::string text;
  (AppendTo(text, parts), ...);
  return text;
}

template <typename Range>
std::string StrJoin(const Range& items, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += before;
    AppendTo(text, item);
    before = separator;
  }
  return text;
}

std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
std::string_view Trim(std::string_view text);

}  // namespace headrace
