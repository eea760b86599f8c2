#pragma once

#include <cstdint>
#include <string_view>

namespace headrace {

// An attribute of a MatMul with a transposed b: its result is only the columns from this one on, as
// many as its output has. No file or caller can give it, since it is not a valid attribute's name.
inline constexpr std::string_view kFirstColumn = "first column";
// The whole product has fewer columns than this.
inline constexpr int64_t kMostNarrowedColumns = 1 << 15;

}  // namespace headrace
