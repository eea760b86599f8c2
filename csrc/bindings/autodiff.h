// Conditionals and gradients.
#pragma once

#include "status.h"

namespace headrace::bindings {

void BindAutodiff(py::module_& module);

}  // namespace headrace::bindings
