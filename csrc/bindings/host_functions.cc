// Python functions as the C API's host functions.
#include <string>

#include "gil.h"
#include "session.h"
#include "tensors.h"

namespace headrace::bindings {
namespace {

// `function` takes the inputs and the number of outputs, and returns an (array, dtype) for each.
void Call(py::handle function, std::span<const HR_TensorView> inputs,
          std::span<TF_Tensor*> outputs) {
  const py::tuple arguments(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) arguments[i] = UnwrapScalar(ArrayFromView(inputs[i]));
  const py::object count = py::int_(outputs.size());
  const py::list results = Steal(SleepIfExiting([&] {
    return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr(), count.ptr(), nullptr);
  }));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const py::tuple pair = results[i];
    outputs[i] = TensorFromArray(pair[0], static_cast<TF_DataType>(pair[1].cast<int>())).release();
  }
}

// The function reports a failure as an OpError. Anything else, such as Ctrl-C, ends the run.
void Report(const py::error_already_set& error, TF_Status* status) {
  if (!error.matches(py::module_::import("headrace.errors").attr("OpError"))) {
    Interruption::Keep(error);
    TF_SetStatus(status, TF_UNKNOWN, error.what());
    return;
  }
  const auto code = static_cast<TF_Code>(error.value().attr("error_code").cast<int>());
  const py::bytes message =
      error.value().attr("message").attr("encode")("utf-8", "backslashreplace");
  TF_SetStatus(status, code, std::string(message).c_str());
}

}  // namespace

void CallPython(void* function, const HR_TensorView* inputs, int num_inputs, TF_Tensor** outputs,
                int num_outputs, TF_Status* status) noexcept {
  const WithGil gil;
  try {
    try {
      Call(static_cast<PyObject*>(function), std::span(inputs, num_inputs),
           std::span(outputs, num_outputs));
    } catch (const py::error_already_set& error) {
      Report(error, status);
    }
  } catch (const std::exception& error) {
    TF_SetStatus(status, TF_INTERNAL, error.what());
  }
}

void ReleasePython(void* function) {
  const WithGil gil;
  Py_DECREF(static_cast<PyObject*>(function));
}

void BindHostFunctions(py::module_& module) {
  module.def("register_host_function", [](const char* token, py::object function) {
    const Status status;
    HR_RegisterHostFunction(token, CallPython, function.release().ptr(), ReleasePython,
                            status.get());
    status.Check();
  });
  module.def("unregister_host_function", HR_UnregisterHostFunction);
}

}  // namespace headrace::bindings
