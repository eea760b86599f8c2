#pragma once

#include "devices/kernel.h"

namespace headrace {

// The kernel of an op that needs a library which the engine lacks, such as an image codec. It calls
// the host function "kernels" with the op's type, the number of its inputs, those inputs, and then
// the name and the value of each attribute. Attributes must be scalars, and a dtype goes by its
// name.
Kernel BindHostKernel(BindContext& b);

}  // namespace headrace
