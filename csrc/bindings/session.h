#pragma once

#include "status.h"

namespace headrace::bindings {

void BindSessions(py::module_& module);
void BindHostFunctions(py::module_& module);

}  // namespace headrace::bindings
