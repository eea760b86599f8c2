#pragma once

#include <optional>
#include <string>

namespace headrace {

// How many cores' worth of time the process's control groups allow it, rounded up, if they set a
// limit. `root` stands for the root of the file system.
std::optional<int> CpuQuota(const std::string& root = "");

}  // namespace headrace
