// What the compiler and the executor know of a GPU. Wherever they ask which memory holds something,
// the answer is an Accelerator, or null for the host's.
#pragma once

#include <cstddef>
#include <memory>

#include "base/tensor.h"

namespace headrace {

// Memory that the host cannot read, and a stream whose commands run in the order of the calls. An
// address in that memory is good for arithmetic, and for nothing else. Safe to share between
// threads.
class Accelerator {
 public:
  // For one kernel. OpenCL promises room for 128 arguments, of which a tensor takes two.
  static constexpr size_t kMostOperands = 48;

  virtual ~Accelerator() = default;

  // Whether it has kernels for elements of that type.
  virtual bool Computes(DType dtype) const = 0;
  // If not, each value must have an allocation of its own, for a tool that checks bounds.
  virtual bool pools_memory() const = 0;

  // The memory may be let go while commands still use it. Throws ResourceExhausted.
  virtual std::shared_ptr<void> Allocate(size_t bytes) = 0;
  // A copy of a constant, which all who ask for it share.
  virtual std::shared_ptr<void> Mirror(const Tensor& constant) = 0;
  // Gives back to the driver what nothing uses.
  virtual void Trim() = 0;

  // Only Download and Finish wait for the device. Upload is done with `from` when it returns.
  virtual void Upload(void* to, const void* from, size_t bytes) = 0;
  // For a destructor: an error is kept for the next Finish.
  virtual void UploadOrDefer(void* to, const void* from, size_t bytes) noexcept = 0;
  virtual void Download(void* to, const void* from, size_t bytes) = 0;
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Clear(void* to, size_t bytes) = 0;
  // sum += addend, for floating-point elements.
  virtual void Accumulate(DType dtype, void* sum, const void* addend, int64_t count) = 0;
  virtual void Finish() = 0;
};

// As the constructor, CopyElements and Tensor::CopyOf, for any memory. A Tensor does not know which
// memory it is in: whoever holds it does.
Tensor TensorIn(Accelerator* memory, const TensorType& type);
void Transfer(DType dtype, Accelerator* source, const void* from, Accelerator* target, void* to,
              int64_t count);
Tensor CopyTo(Accelerator* target, const TensorType& type, Accelerator* source, const void* from);

}  // namespace headrace
