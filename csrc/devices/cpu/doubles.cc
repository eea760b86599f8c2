#include "devices/cpu/doubles.h"

#include <cmath>
#include <limits>

namespace headrace {
namespace {

template <typename T>
double At(const void* data, int64_t i) {
  return static_cast<double>(static_cast<const T*>(data)[i]);
}

template <typename T>
T Saturated(double value) {
  using Limits = std::numeric_limits<T>;
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return std::isnan(value) ? 0 : static_cast<T>(value);
}

}  // namespace

Doubles::Doubles(DType dtype) : dtype_(dtype) {
  if (kShortFloatTypes.contains(dtype)) casts_.emplace(dtype);
}

double Doubles::Load(const void* data, int64_t i) const {
  if (casts_) {
    float wide = 0;
    casts_->Widen(static_cast<const uint16_t*>(data) + i, 1, &wide);
    return wide;
  }
  switch (dtype_) {
    case DType::kFloat32: return At<float>(data, i);
    case DType::kFloat64: return At<double>(data, i);
    case DType::kInt8: return At<int8_t>(data, i);
    case DType::kInt16: return At<int16_t>(data, i);
    case DType::kInt32: return At<int32_t>(data, i);
    case DType::kInt64: return At<int64_t>(data, i);
    case DType::kUInt8: return At<uint8_t>(data, i);
    case DType::kUInt16: return At<uint16_t>(data, i);
    case DType::kUInt32: return At<uint32_t>(data, i);
    case DType::kUInt64: return At<uint64_t>(data, i);
    default: throw Internal("Cannot read ", dtype_, " as a double");
  }
}

void Doubles::Store(double value, void* data, int64_t i) const {
  const auto single = static_cast<float>(value);
  if (casts_) return casts_->Narrow(&single, 1, static_cast<uint16_t*>(data) + i);
  switch (dtype_) {
    case DType::kFloat32: static_cast<float*>(data)[i] = single; break;
    case DType::kFloat64: static_cast<double*>(data)[i] = value; break;
    case DType::kInt32: static_cast<int32_t*>(data)[i] = Saturated<int32_t>(value); break;
    case DType::kInt64: static_cast<int64_t*>(data)[i] = Saturated<int64_t>(value); break;
    default: throw Internal("Cannot write a double as ", dtype_);
  }
}

}  // namespace headrace
