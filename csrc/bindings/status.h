// Ownership of the C API's objects, and its errors as Python exceptions.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <new>
#include <span>

#include "headrace/c_api.h"

namespace headrace::bindings {

namespace py = pybind11;

template <auto kDelete>
struct Deleter {
  template <typename T>
  void operator()(T* object) const {
    kDelete(object);
  }
};

// As in Owned<TF_Tensor, TF_DeleteTensor>.
template <typename T, auto kDelete>
using Owned = std::unique_ptr<T, Deleter<kDelete>>;

// For the result of a constructor that fails only when memory runs out.
template <typename T>
T* Allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

// Takes a new reference from the Python C API, or throws the error that came in its place.
inline py::object Steal(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

template <typename T>
py::tuple ToTuple(std::span<const T> items) {
  py::tuple tuple(items.size());
  for (size_t i = 0; i < items.size(); ++i) tuple[i] = items[i];
  return tuple;
}

class Status {
 public:
  TF_Status* get() const { return status_.get(); }
  bool ok() const { return TF_GetCode(get()) == TF_OK; }
  // Bytes that are not UTF-8 appear as escapes.
  py::str message() const;

  // Unless ok(), throws the code's exception from headrace.errors. Given the Python Graph, the
  // exception's `op` is the operation at fault.
  void Check(py::handle graph = {}) const {
    if (!ok()) Raise(graph);
  }

 private:
  [[noreturn]] void Raise(py::handle graph) const;

  Owned<TF_Status, TF_DeleteStatus> status_{Allocated(TF_NewStatus())};
};

// An empty buffer, for a serialized message to be written to.
class Buffer {
 public:
  TF_Buffer* get() const { return buffer_.get(); }
  py::bytes bytes() const { return {static_cast<const char*>(buffer_->data), buffer_->length}; }

 private:
  Owned<TF_Buffer, TF_DeleteBuffer> buffer_{Allocated(TF_NewBuffer())};
};

}  // namespace headrace::bindings
