#include "records.h"

namespace headrace::bindings {

void BindRecords(pybind11::module_& /*module*/) {}

}  // namespace headrace::bindings
