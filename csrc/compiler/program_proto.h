// A stage's program on its way from the master to a worker.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/program.h"

namespace headrace {

// `program` is as CutStages leaves it. Of its devices, only the types and indices are kept.
std::string EncodeProgram(const Program& program);
// Finds or makes the variables on `devices`. Throws InvalidArgument unless each instruction fits
// its op's signature and uses only earlier values, and the loops are well formed.
Program DecodeProgram(std::string_view bytes, std::span<const Device> devices);

}  // namespace headrace
