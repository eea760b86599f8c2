// Readers and writers of record files.
#pragma once

#include <pybind11/pybind11.h>

namespace headrace::bindings {

void BindRecords(pybind11::module_& module);

}  // namespace headrace::bindings
