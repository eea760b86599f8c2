// Functions as serialized FunctionDefs and FunctionDefLibraries.
#pragma once

#include <string>
#include <string_view>

#include "graph/function.h"

namespace headrace {

std::string EncodeFunctionDef(const FunctionDef& function);
// Its callees are left for a library to supply.
FunctionDef DecodeFunctionDef(std::string_view bytes, DecodeBudget& budget);

std::string EncodeFunctionLibrary(const FunctionLibrary& library);
// Throws InvalidArgument for damaged input, and for functions that recurse or nest too deeply.
FunctionLibrary DecodeFunctionLibrary(std::string_view bytes, DecodeBudget& budget);
// The library as if it had been read with one more function, which the others may refer to.
FunctionLibrary LinkedWith(FunctionLibrary library, const FunctionDef& function);

}  // namespace headrace
