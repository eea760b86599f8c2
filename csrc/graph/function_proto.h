// Functions as serialized FunctionDefs and FunctionDefLibraries.
#pragma once

#include <string>
#include <string_view>

#include "graph/function.h"

namespace headrace {

std::string EncodeFunctionDef(const FunctionDef& function);
std::string EncodeFunctionLibrary(const FunctionLibrary& library);
// Throws InvalidArgument for damaged input, and for functions that recurse or nest too deeply.
FunctionLibrary DecodeFunctionLibrary(std::string_view bytes, DecodeBudget& budget);

}  // namespace headrace
