#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headrace {

// Three bytes can stand for 64 at most.
inline constexpr uint64_t kMostSnappyExpansion = 22;

// Expands a block in Snappy's raw format. Throws InvalidArgument if it is damaged.
std::string Unsnappy(std::string_view compressed);

}  // namespace headrace
