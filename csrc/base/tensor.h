#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "base/dtype.h"
#include "base/shape.h"

namespace headrace {

// What the engine allocates starts on a cache line. Feeds are aligned only for their element type.
inline constexpr size_t kAlignment = 64;

// Uninitialized, aligned memory. Throws ResourceExhausted.
std::shared_ptr<void> AllocateBytes(size_t bytes);

struct TensorType {
  DType dtype = DType::kInvalid;
  Shape shape;

  // The shape must be known. Throws ResourceExhausted if the size overflows.
  size_t bytes() const;
  bool operator==(const TensorType&) const = default;
};

// "float32[2,3]"
void AppendTo(std::string& text, const TensorType& type);

// A dense, row-major array. Copies share their elements.
class Tensor {
 public:
  Tensor() = default;  // absent: it has no type and no elements
  // Plain elements are left uninitialized, and objects are empty.
  Tensor(DType dtype, Shape shape);
  explicit Tensor(const TensorType& type) : Tensor(type.dtype, type.shape) {}

  // Over memory that `owner` keeps alive or, without one, that outlives the tensor.
  static Tensor Borrow(TensorType type, const void* data, std::shared_ptr<void> owner = nullptr);
  static Tensor CopyOf(const TensorType& type, const void* data);
  // Every element is `value`, converted. For numbers and bool.
  static Tensor Filled(DType dtype, Shape shape, double value);
  // An int32 or int64 tensor. Throws if a value does not fit.
  static Tensor FromInts(DType dtype, Shape shape, std::span<const int64_t> values);
  template <typename T>
  static Tensor Scalar(T value) {
    Tensor tensor(kDTypeOf<T>, {});
    *tensor.data<T>() = std::move(value);
    return tensor;
  }

  bool present() const { return data_ != nullptr; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t num_elements() const { return type_.shape.num_elements(); }
  size_t bytes() const { return type_.bytes(); }
  // Never null while present, even with no elements.
  template <typename T = void>
  T* data() const {
    return static_cast<T*>(data_);
  }
  // Whether this tensor owns its elements and no other shares them.
  bool is_exclusive() const { return owner_.use_count() == 1; }

  // The elements of an int32 or int64 tensor.
  Dims ToInts() const;
  Tensor Clone() const { return CopyOf(type_, data_); }
  Tensor Reshaped(Shape shape) const;
  // The same type, and the same bits in every element.
  bool IsIdenticalTo(const Tensor& other) const;

 private:
  TensorType type_;
  void* data_ = nullptr;
  std::shared_ptr<void> owner_;
};

// Copies `count` elements of any dtype between ranges that do not overlap.
void CopyElements(DType dtype, const void* from, void* to, int64_t count);

}  // namespace headrace
