#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/tensor.h"

namespace headrace {

inline Tensor StringVector(std::vector<std::string> strings) {
  Tensor vector(DType::kString, {std::ssize(strings)});
  std::ranges::move(strings, vector.data<std::string>());
  return vector;
}

}  // namespace headrace
