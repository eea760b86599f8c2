// Finding the step that first makes a NaN or an infinity.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "graph/node_info.h"

namespace headrace {

// What a tensor held at one moment.
struct Range {
  explicit Range(const Tensor& tensor);

  TensorType type;
  // Of the finite numbers, with the two parts of a complex one taken apart.
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  int64_t nans = 0;
  int64_t infinities = 0;
};

// "float32[2,3] from -1 to 4, with 1 NaN"
void AppendTo(std::string& text, const Range& range);

// Throws InvalidArgument if a result has a NaN where no input had one, or an infinity where all
// were finite. So a program may mask with a constant infinity. `results` are the outputs, and then
// the variables that the node has updated.
void CheckNumerics(const NodeInfo& node, std::span<const Range> inputs,
                   std::span<const Tensor> results);

// Throws InvalidArgument if it has a NaN.
void CheckFedNumerics(const NodeInfo& node, const Tensor& feed);

}  // namespace headrace
