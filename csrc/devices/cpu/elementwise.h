// Elementwise arithmetic for kernels that update a variable.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/dtype.h"
#include "base/thread_pool.h"

namespace headrace {

// target[i] = op(target[i], operand[i]) for i in [0, count), where `op` names a binary op such as
// "Add" or "Sub". The two may be the same memory. Throws Unimplemented if `op` lacks the dtype.
std::function<void(void* target, const void* operand, ThreadPool&)> BindInPlace(std::string_view op,
                                                                                DType dtype,
                                                                                int64_t count);

}  // namespace headrace
