#pragma once

#include "status.h"

namespace headrace::bindings {

void BindSessions(py::module_& module);
void BindHostFunctions(py::module_& module);

// An HR_HostFunction and its `release`, whose argument is a reference to a Python function.
void CallPython(void* function, const HR_TensorView* inputs, int num_inputs, TF_Tensor** outputs,
                int num_outputs, TF_Status* status) noexcept;
void ReleasePython(void* function);

}  // namespace headrace::bindings
