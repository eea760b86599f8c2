#include "base/strings.h"

#include <array>
#include <cstdio>

namespace headrace {
namespace {

// Names are ASCII whatever the locale, so <cctype> does not fit.
std::string ShiftLetters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

}  // namespace

void AppendTo(std::string& text, double value) {
  std::array<char, 32> digits{};
  const int length = std::snprintf(digits.data(), digits.size(), "%g", value);
  text.append(digits.data(), static_cast<size_t>(length));
}

std::string ToLower(std::string_view text) { return ShiftLetters(text, 'A', 'a'); }
std::string ToUpper(std::string_view text) { return ShiftLetters(text, 'a', 'A'); }

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace headrace
