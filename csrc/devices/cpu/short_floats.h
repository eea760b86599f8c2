// float16 and bfloat16, for kernels that compute in float32 and round once at the end.
#pragma once

#include <cstdint>

#include "devices/cpu/simd/elementwise.h"
#include "devices/kernel_registry.h"

namespace headrace {

inline constexpr DTypeSet kShortFloatTypes = {DType::kFloat16, DType::kBFloat16};

// Converts between one of those types and float32, with the loops of Cast.
class ShortFloatCasts {
 public:
  explicit ShortFloatCasts(DType dtype);

  void Widen(const uint16_t* from, int64_t count, float* to) const {
    widen_(to, from, nullptr, nullptr, count);
  }
  void Narrow(const float* from, int64_t count, uint16_t* to) const {
    narrow_(to, from, nullptr, nullptr, count);
  }

 private:
  simd::Loop widen_;
  simd::Loop narrow_;
};

// A kernel for short floats, made of a float32 one that runs on widened copies. It suits an op
// that neither blocks nor writes variables, and whose outputs have known shapes.
Kernel BindInFloat32(BindContext& b, Binder bind_float32);

template <Binder kBindFloat32>
Kernel InFloat32(BindContext& b) {
  return BindInFloat32(b, kBindFloat32);
}

template <Binder kBindFloat32, Binder kBindFloat64>
void AddFloatKernels(KernelRegistry& kernels, const char* op) {
  kernels.Add(op, {DType::kFloat32}, kBindFloat32);
  kernels.Add(op, {DType::kFloat64}, kBindFloat64);
  kernels.Add(op, kShortFloatTypes, InFloat32<kBindFloat32>);
}

}  // namespace headrace
