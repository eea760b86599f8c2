#include "devices/accelerator.h"

#include <utility>

namespace headrace {

Tensor TensorIn(Accelerator* memory, const TensorType& type) {
  if (memory == nullptr) return Tensor(type);
  std::shared_ptr<void> owner = memory->Allocate(type.bytes());
  const void* data = owner.get();
  return Tensor::Borrow(type, data, std::move(owner));
}

void Transfer(DType dtype, Accelerator* source, const void* from, Accelerator* target, void* to,
              int64_t count) {
  if (source == nullptr && target == nullptr) return CopyElements(dtype, from, to, count);
  const size_t bytes = count * SizeOf(dtype);
  if (source == target) return target->Copy(to, from, bytes);
  if (source == nullptr) return target->Upload(to, from, bytes);
  if (target == nullptr) return source->Download(to, from, bytes);
  const std::shared_ptr<void> between = AllocateBytes(bytes);
  source->Download(between.get(), from, bytes);
  target->Upload(to, between.get(), bytes);
}

Tensor CopyTo(Accelerator* target, const TensorType& type, Accelerator* source, const void* from) {
  Tensor copy = TensorIn(target, type);
  Transfer(type.dtype, source, from, target, copy.data(), copy.num_elements());
  return copy;
}

}  // namespace headrace
