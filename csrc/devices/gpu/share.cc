#include "devices/gpu/share.h"

#include <utility>

#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {

bool Share::Computes(DType dtype) const {
  return kGpuTypes.contains(dtype) && (has_float64_ || BaseType(dtype) != DType::kFloat64);
}

std::shared_ptr<void> Share::Mirror(const Tensor& constant) {
  const ForkSafeLock lock(mutex_);
  if (mirrors_.size() > 2 * mirrors_when_swept_) {
    std::erase_if(mirrors_, [](const auto& entry) { return entry.second.expired(); });
    mirrors_when_swept_ = mirrors_.size();
  }
  std::weak_ptr<Mirrored>& known = mirrors_[{constant.data(), constant.bytes()}];
  std::shared_ptr<Mirrored> mirrored = known.lock();
  if (mirrored == nullptr) {
    mirrored = std::make_shared<Mirrored>(constant, Allocate(constant.bytes()));
    Upload(mirrored->copy.get(), constant.data(), constant.bytes());
    known = mirrored;
  }
  return {mirrored, mirrored->copy.get()};
}

void Share::UploadOrDefer(void* to, const void* from, size_t bytes) noexcept {
  try {
    Upload(to, from, bytes);
  } catch (...) {
    const ForkSafeLock lock(mutex_);
    deferred_ = CurrentError();
  }
}

void Share::Accumulate(DType dtype, void* sum, const void* addend, int64_t count) {
  KernelText(*this, dtype, count)
      .Writes("sum", Place::Passed(dtype))
      .Reads("addend", Place::Passed(dtype))
      .ForEach(count, "sum[i] += addend[i];")
      .Run(nullptr, {.addresses = std::array<const void*, 2>{sum, addend}});
}

void Share::Finish() {
  stream_.Finish();
  const ForkSafeLock lock(mutex_);
  if (deferred_) throw Error(*std::exchange(deferred_, std::nullopt));
}

}  // namespace headrace::gpu
