// Attribute values, in the forms that _framework/attrs.py describes.
#pragma once

#include <vector>

#include "tensors.h"

namespace headrace::bindings {

// A tuple of sizes, with None for what is unknown; or None for an unknown rank.
struct Shape {
  Shape() = default;
  explicit Shape(py::handle sizes);
  py::object ToPython() const;

  std::vector<int64_t> dims;
  int rank = -1;
};

// A tensor is the pair of an array and its dtype's number.
OwnedTensor TensorFromPair(py::handle pair);
py::tuple PairFromTensor(OwnedTensor tensor);

// Takes a (name, kind, value) tuple.
void SetAttr(TF_OperationDescription* desc, py::handle attr, const Status& status);
// Returns a (kind, value) tuple.
py::tuple GetAttr(TF_Operation* operation, const char* name);

}  // namespace headrace::bindings
