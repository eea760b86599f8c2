// The only file that uses the NumPy C API, whose table of functions is private to it.
#include "tensors.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <cstring>
#include <string>
#include <type_traits>

#include "gil.h"

namespace headrace::bindings {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>, "NumPy's dimensions are used as the C API's");
static_assert(NPY_MAXDIMS <= kMaxArrayRank);

// Below this, a copy into NumPy's cached small blocks costs less than an object to own the tensor.
constexpr size_t kLargestCopiedBytes = 1024;

PyArrayObject* AsArray(py::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

int BFloat16TypeNumber() {
  static int number = NPY_NOTYPE;  // guarded by the GIL; an import may release it
  if (number == NPY_NOTYPE) {
    const py::object type = py::module_::import("ml_dtypes").attr("bfloat16");
    number = py::module_::import("numpy").attr("dtype")(type).attr("num").cast<int>();
  }
  return number;
}

int TypeNumber(TF_DataType dtype) {
  switch (dtype) {
    case TF_FLOAT: return NPY_FLOAT32;
    case TF_DOUBLE: return NPY_FLOAT64;
    case TF_HALF: return NPY_FLOAT16;
    case TF_BFLOAT16: return BFloat16TypeNumber();
    case TF_COMPLEX64: return NPY_COMPLEX64;
    case TF_COMPLEX128: return NPY_COMPLEX128;
    case TF_INT8:
    case TF_QINT8: return NPY_INT8;
    case TF_INT16:
    case TF_QINT16: return NPY_INT16;
    case TF_INT32:
    case TF_QINT32: return NPY_INT32;
    case TF_INT64: return NPY_INT64;
    case TF_UINT8:
    case TF_QUINT8: return NPY_UINT8;
    case TF_UINT16:
    case TF_QUINT16: return NPY_UINT16;
    case TF_UINT32: return NPY_UINT32;
    case TF_UINT64: return NPY_UINT64;
    case TF_BOOL: return NPY_BOOL;
    case TF_STRING: return NPY_OBJECT;
    default: throw py::type_error("No array can hold the data type " + std::to_string(dtype));
  }
}

// Whether `value` is an array of numbers that can be lent as it is.
bool Conforms(py::handle value, TF_DataType dtype) {
  return dtype != TF_STRING && PyArray_CheckExact(value.ptr()) &&
         PyArray_TYPE(AsArray(value)) == TypeNumber(dtype) && PyArray_ISCARRAY_RO(AsArray(value));
}

py::object AsUtf8(py::handle text) {
  if (PyBytes_Check(text.ptr())) return py::reinterpret_borrow<py::object>(text);
  if (PyUnicode_Check(text.ptr())) return Steal(PyUnicode_AsUTF8String(text.ptr()));
  PyErr_Format(PyExc_TypeError, "Expected bytes or str, but got %s", Py_TYPE(text.ptr())->tp_name);
  throw py::error_already_set();
}

py::object NewArray(const HR_TensorView& view, void* data) {
  return Steal(PyArray_NewFromDescr(&PyArray_Type, PyArray_DescrFromType(TypeNumber(view.dtype)),
                                    view.num_dims, view.dims, nullptr, data,
                                    data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
}

}  // namespace

void ImportNumPy() {
  if (_import_array() < 0) throw py::error_already_set();
}

ArrayView::ArrayView(py::handle value, TF_DataType dtype) {
  if (Conforms(value, dtype)) {
    array_ = py::reinterpret_borrow<py::object>(value);
  } else {
    // Strings get an array of their own, which keeps them alive whatever happens to `value`.
    const int flags = NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST | NPY_ARRAY_ENSUREARRAY |
                      (dtype == TF_STRING ? NPY_ARRAY_ENSURECOPY : 0);
    PyArray_Descr* type = PyArray_DescrFromType(TypeNumber(dtype));
    array_ = Steal(PyArray_FromAny(value.ptr(), type, 0, 0, flags, nullptr));
  }
  PyArrayObject* array = AsArray(array_);
  dims_.assign(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
  view_ = {dtype, PyArray_NDIM(array), dims_.data(), PyArray_DATA(array)};
  if (dtype == TF_STRING) ViewStrings();
}

void ArrayView::ViewStrings() {
  auto** items = static_cast<PyObject**>(PyArray_DATA(AsArray(array_)));
  strings_.resize(PyArray_SIZE(AsArray(array_)));
  for (size_t i = 0; i < strings_.size(); ++i) {
    PyObject* bytes = AsUtf8(items[i] != nullptr ? items[i] : Py_None).release().ptr();
    Py_XSETREF(items[i], bytes);
    TF_StringAssignView(&strings_[i], PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes));
  }
  view_.data = strings_.data();
}

OwnedTensor TensorFromArray(py::handle value, TF_DataType dtype) {
  auto* array = new ArrayView(value, dtype);
  const HR_TensorView& view = array->view();
  size_t bytes = dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  for (int i = 0; i < view.num_dims; ++i) bytes *= view.dims[i];
  const auto release = [](void*, size_t, void* owner) {
    const WithGil gil;
    delete static_cast<ArrayView*>(owner);
  };
  return OwnedTensor(Allocated(TF_NewTensor(dtype, view.dims, view.num_dims,
                                            const_cast<void*>(view.data), bytes, release, array)));
}

py::object ArrayFromView(const HR_TensorView& view) {
  py::object result = NewArray(view, nullptr);
  PyArrayObject* array = AsArray(result);
  const npy_intp count = PyArray_SIZE(array);
  if (view.dtype != TF_STRING) {
    if (count > 0) std::memcpy(PyArray_DATA(array), view.data, count * PyArray_ITEMSIZE(array));
    return result;
  }
  auto** items = static_cast<PyObject**>(PyArray_DATA(array));
  for (npy_intp i = 0; i < count; ++i) {
    const TF_TString* string = static_cast<const TF_TString*>(view.data) + i;
    py::bytes bytes(TF_StringGetDataPointer(string), TF_StringGetSize(string));
    Py_XSETREF(items[i], bytes.release().ptr());
  }
  return result;
}

py::object ArrayFromTensor(OwnedTensor tensor) {
  std::array<int64_t, kMaxArrayRank> dims;
  const int rank = TF_NumDims(tensor.get());
  if (rank > kMaxArrayRank)
    throw py::value_error("NumPy has no array of rank " + std::to_string(rank));
  for (int i = 0; i < rank; ++i) dims[i] = TF_Dim(tensor.get(), i);
  void* data = TF_TensorData(tensor.get());
  const HR_TensorView view{TF_TensorType(tensor.get()), rank, dims.data(), data};
  if (view.dtype == TF_STRING || TF_TensorByteSize(tensor.get()) <= kLargestCopiedBytes) {
    return ArrayFromView(view);
  }
  py::object array = NewArray(view, data);
  py::capsule owner(tensor.get(),
                    [](void* held) { TF_DeleteTensor(static_cast<TF_Tensor*>(held)); });
  std::ignore = tensor.release();
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) < 0) {
    throw py::error_already_set();
  }
  return array;
}

py::object UnwrapScalar(py::object array) {
  return Steal(PyArray_Return(AsArray(array.release())));
}

}  // namespace headrace::bindings
