#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "devices/kernel.h"

namespace headrace {

// A kernel that applies `function` to each string of input 0.
template <typename Function>
Kernel ForEachString(const BindContext& b, Function function) {
  using Result = std::invoke_result_t<Function, const std::string&>;
  return
      [count = b.input_shape(0).num_elements(), function = std::move(function)](KernelContext& k) {
        for (int64_t i = 0; i < count; ++i)
          k.output<Result>(0)[i] = function(k.input<std::string>(0)[i]);
      };
}

}  // namespace headrace
