#include "devices/variable.h"

#include "base/fork.h"
#include "base/status.h"

namespace headrace {
namespace {

void CheckDType(const Variable& variable, DType dtype) {
  if (variable.dtype() != dtype) {
    throw InvalidArgument("Variable ", variable.name(), " has dtype ", variable.dtype(), ", not ",
                          dtype);
  }
}

std::recursive_mutex& GpuMutex() {
  static auto* const kMutex = new std::recursive_mutex;  // for threads that outlive main
  return *kMutex;
}

}  // namespace

Variable::GpuLock::GpuLock() : lock_(GpuMutex()) {}

Tensor Variable::value() const {
  const ForkSafeLock lock(value_mutex_);
  return value_;
}

Tensor Variable::Snapshot(Accelerator* target) const {
  Tensor current = value();
  // Objects are replaced and never changed in place, so they can be shared.
  if (!current.present() || !IsPlain(dtype_)) return current;
  return CopyTo(target, current.type(), memory(), current.data());
}

void Variable::Replace(Tensor value) {
  const ForkSafeLock lock(value_mutex_);
  value_ = std::move(value);
  generation_.fetch_add(1, std::memory_order_release);
}

void Variable::CheckAssignable(const TensorType& type, bool keep_shape) const {
  CheckDType(*this, type.dtype);
  if (!keep_shape) return;
  const Tensor current = value();
  const Shape& shape = current.present() ? current.shape() : declared_shape_;
  if (!shape.IsCompatibleWith(type.shape)) {
    throw InvalidArgument("Assign requires shapes of both tensors to match. lhs shape= ", shape,
                          " rhs shape= ", type.shape);
  }
}

void Variable::Store(const TensorType& type, Accelerator* source, const void* data,
                     const Tensor& spare, bool keep_shape) {
  std::optional<GpuLock> gpu_lock;
  if (memory_) gpu_lock.emplace();
  const ForkSafeLock lock(update_mutex_);
  const Tensor current = value();
  if (current.type() == type && IsPlain(dtype_)) {
    Transfer(dtype_, source, data, memory(), current.data(), current.num_elements());
  } else {
    CheckAssignable(type, keep_shape);
    Replace(spare.present() && !memory_ ? spare : CopyTo(memory(), type, source, data));
  }
  derived_.Invalidate();
}

void Variable::Assign(const TensorType& type, const void* data, bool keep_shape,
                      Accelerator* source) {
  Store(type, source, data, {}, keep_shape);
}

void Variable::Adopt(const Tensor& value, bool keep_shape) {
  Store(value.type(), nullptr, value.data(), value, keep_shape);
}

Tensor Variable::Release() {
  const ForkSafeLock lock(update_mutex_);
  Tensor released = value();
  Replace({});
  derived_.Invalidate();
  return released;
}

Variable::Update::Update(Variable& variable, DType dtype, bool exclusive, Accelerator* user)
    : variable_(variable) {
  CheckDType(variable, dtype);
  if (variable.memory_) gpu_lock_.emplace();
  const ForkGuard guard;
  std::unique_lock lock(variable.update_mutex_, std::defer_lock);
  if (exclusive) lock.lock();
  value_ = variable.value();
  if (!value_.present()) ThrowUninitialized(variable);
  // Another run may be reading these objects, and would not survive their changing under it.
  if (!IsPlain(dtype)) value_ = value_.Clone();
  if (user != variable.memory()) {
    original_ = value_;
    value_ = CopyTo(user, original_.type(), variable.memory(), original_.data());
  }
  lock_ = std::move(lock);
  if (exclusive) DeferForks();
}

Variable::Update::~Update() {
  if (original_.present())
    variable_.memory_->UploadOrDefer(original_.data(), value_.data(), value_.bytes());
  if (!IsPlain(value_.dtype())) variable_.Replace(std::move(value_));
  variable_.derived_.Invalidate();
  if (!lock_.owns_lock()) return;
  lock_.unlock();
  AllowForks();
}

void Variable::Update::ExpectShape(const Shape& shape, const char* operand) const {
  if (shape != value_.shape()) {
    throw InvalidArgument("Variable ", variable_.name(), " and ", operand,
                          " do not have the same shape: ", value_.shape(), " vs. ", shape);
  }
}

void ThrowUninitialized(const Variable& variable) {
  throw FailedPrecondition("Attempting to use uninitialized value ", variable.name());
}

}  // namespace headrace
