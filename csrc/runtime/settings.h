// What a session or a server makes of its options and of the environment.
#pragma once

#include <cstdint>

#include "compiler/compile.h"

namespace headrace {

int ThreadCount(int asked);
Optimization OptimizationFromEnvironment();
// Never zero, and as good as unique among all processes.
uint64_t RandomId();

}  // namespace headrace
