// Reading the strings that are a program's data.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/dtype.h"

namespace headrace {

inline constexpr std::string_view kWhitespace = " \t\n\v\f\r";

std::string_view StripWhitespace(std::string_view text);

// The pieces between the bytes that are among `delimiters`, empty ones included.
std::vector<std::string_view> SplitAtAny(std::string_view text, std::string_view delimiters);

// Sets element `i` of an array of float32, float64, int32 or int64. Whitespace may surround the
// number. Throws InvalidArgument.
void ParseNumber(std::string_view text, DType dtype, void* numbers, int64_t i);

}  // namespace headrace
