#pragma once

#include <string>

namespace headrace {

// The directory of the library or program that this code is linked into, with its final slash.
const std::string& OwnDirectory();

}  // namespace headrace
