#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/tensor.h"

namespace headrace {

// A variant that holds tensors: a part of a sparse tensor, or an optional's value.
struct Box : Resource {
  explicit Box(std::vector<Tensor> contents) : tensors(std::move(contents)) {}

  static const Box& In(const Handle& variant) {
    const auto* box = dynamic_cast<const Box*>(variant.get());
    if (box == nullptr) throw InvalidArgument("The variant holds no tensors");
    return *box;
  }

  std::vector<Tensor> tensors;
};

inline Tensor VariantScalar(Handle value) {
  Tensor scalar(DType::kVariant, {});
  *scalar.data<Handle>() = std::move(value);
  return scalar;
}

}  // namespace headrace
