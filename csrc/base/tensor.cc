#include "base/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "base/status.h"

namespace headrace {
namespace {

alignas(kAlignment) constexpr char kNoElements[1] = {};

// Rounds to the nearest float with `fraction_bits` and `exponent_bits`, 16 bits in all.
uint16_t ToShortFloat(double value, int fraction_bits, int exponent_bits) {
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const int infinity = ((1 << exponent_bits) - 1) << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value)) return static_cast<uint16_t>(infinity | (1 << (fraction_bits - 1)));
  if (std::isinf(value)) return static_cast<uint16_t>(sign | infinity);
  const int exponent = std::max(std::ilogb(value), 1 - bias);
  const auto units =
      static_cast<int>(std::rint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  // The leading one of `units` carries into the exponent field.
  const int magnitude = ((exponent + bias - 1) << fraction_bits) + units;
  return static_cast<uint16_t>(sign | std::min(magnitude, infinity));
}

template <typename T>
void FillEvery(const Tensor& tensor, T value, int64_t stride = 1) {
  for (int64_t i = 0; i < tensor.num_elements(); ++i) tensor.data<T>()[i * stride] = value;
}

void FillIntegers(const Tensor& tensor, int64_t value) {
  switch (SizeOf(tensor.dtype())) {
    case 1: return FillEvery(tensor, static_cast<int8_t>(value));
    case 2: return FillEvery(tensor, static_cast<int16_t>(value));
    case 4: return FillEvery(tensor, static_cast<int32_t>(value));
    default: return FillEvery(tensor, value);
  }
}

}  // namespace

std::shared_ptr<void> AllocateBytes(size_t bytes) {
  // Aligning by hand keeps small tensors on malloc's fast path, which aligned_alloc bypasses.
  size_t space = bytes + kAlignment;
  void* block = space > bytes ? std::malloc(space) : nullptr;
  if (block == nullptr) throw ResourceExhausted("OOM when allocating ", bytes, " bytes");
  void* start = block;
  std::align(kAlignment, bytes, start, space);
  return {start, [block](void*) { std::free(block); }};
}

size_t TensorType::bytes() const {
  if (!shape.is_known()) throw InvalidArgument("Shape ", shape, " is not fully defined");
  // The margin lets callers add sizes and round them up without a check of their own.
  constexpr int64_t kLimit = int64_t{1} << 48;
  // A zero counts as a one, as in NumPy, so that the strides of an empty tensor fit too.
  int64_t room = shape.num_elements();
  if (room == 0) {
    room = 1;
    for (const int64_t size : shape.dims()) room *= std::max<int64_t>(size, 1);
  }
  if (__builtin_mul_overflow(room, SizeOf(dtype), &room) || room > kLimit) {
    throw ResourceExhausted("OOM when allocating a tensor of ", *this);
  }
  return shape.num_elements() == 0 ? 0 : static_cast<size_t>(room);
}

void AppendTo(std::string& text, const TensorType& type) { text += StrCat(type.dtype, type.shape); }

Tensor::Tensor(DType dtype, Shape shape) : type_{dtype, std::move(shape)} {
  const size_t size = bytes();
  if (IsPlain(dtype)) {
    owner_ = AllocateBytes(size);
  } else if (dtype == DType::kString) {
    owner_ = std::make_shared<std::string[]>(std::max<int64_t>(num_elements(), 1));
  } else {
    owner_ = std::make_shared<Handle[]>(std::max<int64_t>(num_elements(), 1));
  }
  data_ = owner_.get();
}

Tensor Tensor::Borrow(TensorType type, const void* data, std::shared_ptr<void> owner) {
  Tensor tensor;
  tensor.type_ = std::move(type);
  tensor.data_ = const_cast<void*>(data != nullptr ? data : kNoElements);
  tensor.owner_ = std::move(owner);
  return tensor;
}

Tensor Tensor::CopyOf(const TensorType& type, const void* data) {
  Tensor copy(type);
  CopyElements(type.dtype, data, copy.data(), copy.num_elements());
  return copy;
}

Tensor Tensor::Filled(DType dtype, Shape shape, double value) {
  if (!IsPlain(dtype)) throw InvalidArgument("A tensor of ", dtype, " cannot hold a number");
  Tensor tensor(dtype, std::move(shape));
  std::memset(tensor.data(), 0, tensor.bytes());
  switch (dtype) {
    case DType::kFloat32: FillEvery(tensor, static_cast<float>(value)); break;
    case DType::kFloat64: FillEvery(tensor, value); break;
    case DType::kComplex64: FillEvery(tensor, static_cast<float>(value), 2); break;
    case DType::kComplex128: FillEvery(tensor, value, 2); break;
    case DType::kFloat16: FillEvery(tensor, ToShortFloat(value, 10, 5)); break;
    case DType::kBFloat16: FillEvery(tensor, ToShortFloat(value, 7, 8)); break;
    case DType::kBool: FillEvery(tensor, value != 0); break;
    default: FillIntegers(tensor, static_cast<int64_t>(value));
  }
  return tensor;
}

Tensor Tensor::FromInts(DType dtype, Shape shape, std::span<const int64_t> values) {
  if (!kIndexTypes.contains(dtype) || std::ssize(values) != shape.num_elements()) {
    throw InvalidArgument("Cannot make a tensor of ", dtype, shape, " from ", values.size(),
                          " integers");
  }
  Tensor tensor(dtype, std::move(shape));
  for (size_t i = 0; i < values.size(); ++i) {
    if (dtype == DType::kInt64) {
      tensor.data<int64_t>()[i] = values[i];
    } else if (std::in_range<int32_t>(values[i])) {
      tensor.data<int32_t>()[i] = static_cast<int32_t>(values[i]);
    } else {
      throw InvalidArgument(values[i], " does not fit in int32");
    }
  }
  return tensor;
}

Dims Tensor::ToInts() const {
  if (!kIndexTypes.contains(dtype())) {
    throw InvalidArgument("Expected int32 or int64 values, but got ", dtype());
  }
  Dims values(static_cast<size_t>(num_elements()));
  if (dtype() == DType::kInt64) {
    std::copy_n(data<int64_t>(), values.size(), values.begin());
  } else {
    std::copy_n(data<int32_t>(), values.size(), values.begin());
  }
  return values;
}

Tensor Tensor::Reshaped(Shape shape) const {
  if (shape.num_elements() != num_elements()) {
    throw InvalidArgument("Cannot reshape a tensor of shape ", this->shape(), " to ", shape);
  }
  return Borrow({dtype(), std::move(shape)}, data_, owner_);
}

bool Tensor::IsIdenticalTo(const Tensor& other) const {
  if (type_ != other.type_) return false;
  if (data_ == other.data_) return true;
  if (IsPlain(dtype())) return std::memcmp(data_, other.data_, bytes()) == 0;
  if (dtype() == DType::kString) {
    return std::equal(data<std::string>(), data<std::string>() + num_elements(),
                      other.data<std::string>());
  }
  return std::equal(data<Handle>(), data<Handle>() + num_elements(), other.data<Handle>());
}

void CopyElements(DType dtype, const void* from, void* to, int64_t count) {
  if (count == 0) return;
  if (IsPlain(dtype)) {
    std::memcpy(to, from, static_cast<size_t>(count) * SizeOf(dtype));
  } else if (dtype == DType::kString) {
    std::copy_n(static_cast<const std::string*>(from), count, static_cast<std::string*>(to));
  } else {
    std::copy_n(static_cast<const Handle*>(from), count, static_cast<Handle*>(to));
  }
}

}  // namespace headrace
