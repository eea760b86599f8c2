// What the families of sparse ops share. A sparse tensor is three adjacent inputs or outputs: a
// matrix of indices, a vector of values, and its dense shape.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/array_support.h"

namespace headrace::sparse {

// These add `<prefix>indices: int64`, `<prefix>values: T` and `<prefix>shape: int64`.
OpDef& AddInput(OpDef& op, std::string_view prefix, InputUse shape_use = InputUse::kData);
OpDef& AddOutput(OpDef& op, std::string_view prefix);

// Either may be kUnknownDim.
struct Sizes {
  int64_t count;  // of the elements that are stored
  int64_t rank;
};

// Checks that the three inputs from `first` on fit together.
Sizes CheckInput(ShapeContext& c, int first);
// Describes the three outputs from `first` on.
void SetOutput(ShapeContext& c, int first, Sizes sizes);

}  // namespace headrace::sparse
