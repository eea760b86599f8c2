#pragma once

#include "devices/kernel.h"

namespace headrace {

// The kernel of any op that has an expansion, which evaluates the pieces one by one. It serves
// constant folding and late steps: everywhere else the compiler puts the pieces in the plan.
Kernel BindExpansion(BindContext& b);

}  // namespace headrace
