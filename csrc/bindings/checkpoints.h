// Checkpoints, read without a session.
#pragma once

#include <pybind11/pybind11.h>

namespace headrace::bindings {

void BindCheckpoints(pybind11::module_& module);

}  // namespace headrace::bindings
