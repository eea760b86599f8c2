#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <string>

#include "base/status.h"

namespace headrace {
namespace {

template <typename T>
bool ParsePlain(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

// Unlike std::from_chars, the slower `parse` takes a plus sign, and rounds what is out of range.
template <typename T>
bool ParseFloat(std::string_view view, T (*parse)(const char*, char**, locale_t), T& number) {
#ifdef __cpp_lib_to_chars
  if (ParsePlain(view, number)) return true;
#endif
  const std::string text(view);
  static auto* const kPlainLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end = nullptr;
  number = parse(text.c_str(), &end, kPlainLocale);
  return end == text.data() + text.size();
}

bool Parse(std::string_view text, DType dtype, void* numbers, int64_t i) {
  switch (dtype) {
    case DType::kInt32: return ParsePlain(text, static_cast<int32_t*>(numbers)[i]);
    case DType::kInt64: return ParsePlain(text, static_cast<int64_t*>(numbers)[i]);
    case DType::kFloat32: return ParseFloat(text, strtof_l, static_cast<float*>(numbers)[i]);
    case DType::kFloat64: return ParseFloat(text, strtod_l, static_cast<double*>(numbers)[i]);
    default: return false;
  }
}

}  // namespace

std::string_view StripWhitespace(std::string_view text) {
  if (text.empty() || (text.front() > ' ' && text.back() > ' ')) return text;
  text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
  return text.substr(0, text.find_last_not_of(kWhitespace) + 1);
}

std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view delimiters) {
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find_first_of(delimiters);
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

void ParseNumber(std::string_view text, DType dtype, void* numbers, int64_t i) {
  if (text.empty() || !Parse(StripWhitespace(text), dtype, numbers, i)) {
    throw InvalidArgument("Cannot read '", text, "' as ", dtype);
  }
}

}  // namespace headrace
