#pragma once

#include <map>
#include <optional>

#include "base/status.h"
#include "devices/accelerator.h"
#include "devices/gpu/memory_pool.h"
#include "devices/kernel.h"

namespace headrace::gpu {

// What one session or server has of a GPU: the process's stream, and a pool of its own.
class Share final : public Accelerator {
 public:
  Share(Stream& stream, bool has_float64, MemoryPool::Policy policy)
      : stream_(stream),
        has_float64_(has_float64),
        pool_(std::make_shared<MemoryPool>(stream, policy)) {}

  // That of a kernel which is being bound for a GPU.
  static Share& Of(const BindContext& b) { return static_cast<Share&>(*b.memory()); }
  Stream& stream() const { return stream_; }

  bool Computes(DType dtype) const override;
  bool pools_memory() const override { return pool_->policy().pools; }
  std::shared_ptr<void> Allocate(size_t bytes) override { return pool_->Allocate(bytes); }
  std::shared_ptr<void> Mirror(const Tensor& constant) override;
  void Trim() override { pool_->Trim(); }

  void Upload(void* to, const void* from, size_t bytes) override {
    stream_.Upload(to, from, bytes);
  }
  void UploadOrDefer(void* to, const void* from, size_t bytes) noexcept override;
  void Download(void* to, const void* from, size_t bytes) override {
    stream_.Download(to, from, bytes);
  }
  void Copy(void* to, const void* from, size_t bytes) override { stream_.Copy(to, from, bytes); }
  void Clear(void* to, size_t bytes) override { stream_.Clear(to, bytes); }
  void Accumulate(DType dtype, void* sum, const void* addend, int64_t count) override;
  void Finish() override;

 private:
  struct Mirrored {
    Tensor constant;  // which keeps its address from being used again
    std::shared_ptr<void> copy;
  };

  Stream& stream_;
  const bool has_float64_;
  const std::shared_ptr<MemoryPool> pool_;

  std::mutex mutex_;
  std::map<std::pair<const void*, size_t>, std::weak_ptr<Mirrored>> mirrors_;
  size_t mirrors_when_swept_ = 0;
  std::optional<Error> deferred_;
};

}  // namespace headrace::gpu
