#include "devices/common/element_store.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "base/fork.h"
#include "devices/cpu/parallel_copy.h"
#include "devices/device.h"

namespace headrace {

class SpareBlocks final : public Resource {
 public:
  std::shared_ptr<void> Take(size_t size) {
    const ForkSafeLock lock(mutex_);
    std::vector<std::shared_ptr<void>>& blocks = by_size_[size];
    if (blocks.empty()) return AllocateBytes(size);
    std::shared_ptr<void> block = std::move(blocks.back());
    blocks.pop_back();
    bytes_ -= size;
    return block;
  }

  void Give(std::shared_ptr<void> block, size_t size) noexcept {
    constexpr size_t kMostBytes = size_t{256} << 20;
    const ForkSafeLock lock(mutex_);
    if (bytes_ + size > kMostBytes) return;
    try {
      by_size_[size].push_back(std::move(block));
      bytes_ += size;
    } catch (const std::bad_alloc&) {
      block.reset();
    }
  }

 private:
  std::mutex mutex_;
  std::map<size_t, std::vector<std::shared_ptr<void>>> by_size_;
  size_t bytes_ = 0;
};

std::shared_ptr<SpareBlocks> SpareBlocksOf(const Device& device) {
  // No node can have this name.
  return device.resources().FindOrCreate<SpareBlocks>(
      NodeInfo{.name = "_spare blocks"}, [] { return std::make_shared<SpareBlocks>(); });
}

ElementStore::ElementStore(DType dtype, std::shared_ptr<SpareBlocks> spares,
                           std::shared_ptr<Accelerator> memory)
    : dtype_(dtype),
      element_bytes_(SizeOf(dtype)),
      spares_(std::move(spares)),
      memory_(std::move(memory)) {}

ElementStore::~ElementStore() {
  while (!blocks_.empty()) RemoveBlock();
}

void ElementStore::AddBlock(size_t bytes) {
  constexpr size_t kSmallest = size_t{4} << 10;
  constexpr size_t kLargest = size_t{1} << 20;  // unless one tensor needs more
  const size_t usual = blocks_.empty() ? kSmallest : std::min(2 * blocks_.back().size, kLargest);
  const size_t size = std::bit_ceil(std::max(bytes, usual));
  blocks_.push_back({memory_ ? memory_->Allocate(size) : spares_->Take(size), size});
}

void ElementStore::RemoveBlock() {
  if (!memory_) spares_->Give(std::move(blocks_.back().memory), blocks_.back().size);
  blocks_.pop_back();
}

void* ElementStore::Add(Accelerator* source, const void* data, int64_t count, ThreadPool& pool) {
  if (count == 0) return nullptr;
  if (!IsPlain(dtype_))
    return objects_.emplace_back(Tensor::CopyOf({dtype_, {count}}, data)).data();
  const size_t bytes = count * element_bytes_;
  if (blocks_.empty() || blocks_.back().size - blocks_.back().used < bytes) AddBlock(bytes);
  Block& block = blocks_.back();
  void* copy = static_cast<char*>(block.memory.get()) + block.used;
  block.used += bytes;
  if (memory_ || source != nullptr) {
    Transfer(dtype_, source, data, memory_.get(), copy, count);
  } else {
    CopyInParallel(copy, data, bytes, pool);
  }
  return copy;
}

void ElementStore::CopyLast(int64_t count, Accelerator* target, void* to, ThreadPool& pool) const {
  if (count == 0) return;
  if (!IsPlain(dtype_)) return CopyElements(dtype_, objects_.back().data(), to, count);
  const Block& block = blocks_.back();
  const size_t bytes = count * element_bytes_;
  const char* last = static_cast<char*>(block.memory.get()) + block.used - bytes;
  if (memory_ || target != nullptr) return Transfer(dtype_, memory_.get(), last, target, to, count);
  CopyInParallel(to, last, bytes, pool);
}

void ElementStore::RemoveLast(int64_t count) {
  if (count == 0) return;
  if (!IsPlain(dtype_)) return objects_.pop_back();
  blocks_.back().used -= count * element_bytes_;
  if (blocks_.back().used == 0) RemoveBlock();
}

}  // namespace headrace
