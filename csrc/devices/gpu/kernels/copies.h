#pragma once

#include <span>

#include "devices/common/copies.h"

namespace headrace::gpu {

// The kernel of a Copies.
Kernel BindCopies(const BindContext& b, std::span<const Copies::Step> steps,
                  const Tensor& constant);

}  // namespace headrace::gpu
