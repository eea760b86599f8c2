#pragma once

#include <string>

#include "devices/gpu/kernel_text.h"

namespace headrace::gpu {

// Matrix products whose operands need not exist as matrices, as a convolution's do not. The result
// is output 0.
struct ImplicitProduct {
  int64_t count = 1;  // of the products, which `batch` numbers
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;

  // Statements that set `value` to an operand's element, from `batch`, `k`, and `row` or `column`.
  std::string load_a;
  std::string load_b;
  // Whether neighbours in memory differ in `k`.
  bool a_runs_in_depth = true;
  bool b_runs_in_depth = false;
  // The offset in the output, from `batch`, `row` and `column`.
  std::string target;
  bool adds_to_output = false;

  // `text` has whatever the statements refer to.
  Kernel Bind(BindContext& b, KernelText text) const;
};

}  // namespace headrace::gpu
