#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/fork.h"
#include "base/tensor.h"
#include "devices/accelerator.h"
#include "devices/derived_cache.h"

namespace headrace {

// The state behind a ref or a resource variable. Plans read its memory directly and take no lock,
// so a run may see part of an update that another run is making, as in TensorFlow.
//
// One in a GPU's memory serves the host's kernels too, through copies.
class Variable : public Resource {
  // Held for every change to a variable on a GPU. It keeps a kernel from landing between the two
  // copies of an update on the host, which would undo it. One for all, so that it has no order.
  class GpuLock {
   public:
    GpuLock();

   private:
    ForkGuard guard_;
    std::scoped_lock<std::recursive_mutex> lock_;
  };

 public:
  Variable(std::string name, DType dtype, Shape declared_shape = Shape::Unknown(),
           std::shared_ptr<Accelerator> memory = nullptr)
      : name_(std::move(name)),
        dtype_(dtype),
        declared_shape_(std::move(declared_shape)),
        memory_(std::move(memory)) {}

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  Accelerator* memory() const { return memory_.get(); }

  // Absent until it is initialized. It shares the variable's memory.
  Tensor value() const;
  // The same as a copy, which nothing will change, in the memory `target`.
  Tensor Snapshot(Accelerator* target) const;
  // Changes whenever the value moves to other memory, which outdates the plans that read it.
  uint64_t generation() const { return generation_.load(std::memory_order_acquire); }
  DerivedCache& derived() { return derived_; }

  // Copies a new value in. Its memory stays if the shape does and the elements are plain.
  void Assign(const TensorType& type, const void* data, bool keep_shape,
              Accelerator* source = nullptr);
  // The same from the host, but where Assign would allocate there, it takes over `value`.
  void Adopt(const Tensor& value, bool keep_shape);
  // Throws what an assignment would. Until there is a value, the shape to keep is the declared one.
  void CheckAssignable(const TensorType& type, bool keep_shape) const;
  // Takes the value out, if there is one, and leaves the variable uninitialized.
  Tensor Release();

  // Access to change the value in place. Throws unless it is initialized and has `dtype`. With
  // `exclusive`, other exclusive updates and assignments wait. An op that updates several
  // variables takes only the first exclusively, so that no two ops can wait for each other.
  // `user` is the memory that the caller works in: the host's, or the variable's own.
  class Update {
   public:
    Update(Variable& variable, DType dtype, bool exclusive, Accelerator* user = nullptr);
    Update(const Update&) = delete;
    Update& operator=(const Update&) = delete;
    ~Update();

    const Shape& shape() const { return value_.shape(); }
    // Throws InvalidArgument unless the variable has the shape of the op's `operand`.
    void ExpectShape(const Shape& shape, const char* operand) const;
    template <typename T = void>
    T* data() const {
      return value_.data<T>();
    }

   private:
    Variable& variable_;
    std::optional<GpuLock> gpu_lock_;
    std::unique_lock<std::mutex> lock_;
    Tensor value_;
    Tensor original_;  // if `value_` is a copy on the host
  };

 private:
  void Replace(Tensor value);
  void Store(const TensorType& type, Accelerator* source, const void* data, const Tensor& spare,
             bool keep_shape);

  std::string name_;
  DType dtype_;
  Shape declared_shape_;
  std::shared_ptr<Accelerator> memory_;
  std::mutex update_mutex_;
  mutable std::mutex value_mutex_;
  Tensor value_;
  std::atomic<uint64_t> generation_ = 0;
  DerivedCache derived_;
};

// The FailedPrecondition error for using the variable before it has a value.
[[noreturn]] void ThrowUninitialized(const Variable& variable);

}  // namespace headrace
