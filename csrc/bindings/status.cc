#include "status.h"

#include <cstring>

namespace headrace::bindings {
namespace {

// None for a node that the compiler added.
py::object FindOperation(py::handle graph, const char* name) {
  if (!graph || *name == '\0') return py::none();
  try {
    return graph.attr("get_operation_by_name")(name);
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_KeyError) && !error.matches(PyExc_ValueError)) throw;
    return py::none();
  }
}

}  // namespace

py::str Status::message() const {
  const char* text = TF_Message(get());
  const auto size = static_cast<Py_ssize_t>(std::strlen(text));
  return Steal(PyUnicode_DecodeUTF8(text, size, "backslashreplace"));
}

void Status::Raise(py::handle graph) const {
  const py::object type = py::module_::import("headrace.errors")
                              .attr("exception_type_from_error_code")(int{TF_GetCode(get())});
  const py::object operation = FindOperation(graph, HR_StatusOperationName(get()));
  py::object text = message();
  if (graph && TF_GetCode(get()) == TF_FAILED_PRECONDITION)
    text = py::module_::import("headrace._client.advice").attr("with_initializers")(graph, text);
  py::set_error(type, type(py::none(), operation, text));
  throw py::error_already_set();
}

}  // namespace headrace::bindings
