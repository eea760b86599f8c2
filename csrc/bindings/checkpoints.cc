#include "checkpoints.h"

namespace headrace::bindings {

void BindCheckpoints(pybind11::module_& /*module*/) {}

}  // namespace headrace::bindings
