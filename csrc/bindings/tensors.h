// NumPy arrays as tensors, and back. Strings are object arrays of bytes, quantized types are plain
// integers, and bfloat16 is that of ml_dtypes, which is imported on first use. All need the GIL.
#pragma once

#include <vector>

#include "status.h"

namespace headrace::bindings {

using OwnedTensor = Owned<TF_Tensor, TF_DeleteTensor>;

inline constexpr int kMaxArrayRank = 64;

// The module calls it once, before anything else here.
void ImportNumPy();

// A Python value laid out as a tensor. It holds an array, which is `value` itself if that conforms.
class ArrayView {
 public:
  ArrayView() = default;
  // Casts as np.asarray(value, dtype) does. Strings may be bytes, or str for their UTF-8.
  ArrayView(py::handle value, TF_DataType dtype);

  // Valid while this object lives, and readable without the GIL.
  const HR_TensorView& view() const { return view_; }

 private:
  void ViewStrings();

  py::object array_;
  std::vector<int64_t> dims_;  // a copy, since another thread may reshape the array
  std::vector<TF_TString> strings_;
  HR_TensorView view_{};
};

// A tensor that shares the memory of ArrayView(value, dtype). Any thread may delete it.
OwnedTensor TensorFromArray(py::handle value, TF_DataType dtype);

// A writable array, of rank 0 for a scalar. Large tensors are adopted rather than copied.
py::object ArrayFromTensor(OwnedTensor tensor);
py::object ArrayFromView(const HR_TensorView& view);
// The element of an array of rank 0, and any other array as it is.
py::object UnwrapScalar(py::object array);

}  // namespace headrace::bindings
