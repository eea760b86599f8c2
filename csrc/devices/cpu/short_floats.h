// float16 and bfloat16, for kernels that compute in float32 and round once at the end.
#pragma once

#include <cstdint>

#include "devices/kernel_registry.h"

namespace headrace {

inline constexpr DTypeSet kShortFloatTypes = {DType::kFloat16, DType::kBFloat16};

// `dtype` is that of the 16-bit side.
void WidenToFloat32(DType dtype, const uint16_t* from, int64_t count, float* to);
void NarrowFromFloat32(DType dtype, const float* from, int64_t count, uint16_t* to);

// A kernel for short floats, made of a float32 one that runs on widened copies. It suits an op
// that neither blocks nor writes variables, and whose outputs have known shapes.
Kernel BindInFloat32(BindContext& b, Binder bind_float32);

template <Binder kBindFloat32>
Kernel InFloat32(BindContext& b) {
  return BindInFloat32(b, kBindFloat32);
}

}  // namespace headrace
