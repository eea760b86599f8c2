// Whole files. A failure throws the Error that fits it, such as NotFound.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

std::string ReadFile(const std::string& path);
// Makes any missing directories first.
void WriteFile(const std::string& path, std::string_view contents);

}  // namespace headrace
