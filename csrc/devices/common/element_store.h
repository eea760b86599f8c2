// What stacks and tensor arrays have in common.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>
#include <typeinfo>
#include <vector>

#include "devices/accelerator.h"
#include "devices/kernel.h"

namespace headrace {

// Segments seldom meet at one container, and a loop takes this in every iteration: unlike
// std::mutex, it costs no call.
class SpinLock {
 public:
  void lock() {  // NOLINT(readability-identifier-naming): as std::unique_lock calls it
    while (held_.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() {
    held_.store(false, std::memory_order_release);
  }  // NOLINT(readability-identifier-naming)

 private:
  std::atomic<bool> held_ = false;
};

// Memory that one run's stores leave for the next, which spares it the page faults.
class SpareBlocks;
std::shared_ptr<SpareBlocks> SpareBlocksOf(const Device& device);

// Copies of tensors of one dtype, side by side in large blocks, so that adding one seldom
// allocates. A caller says which memory its own pointers are in, and that need not be the store's.
class ElementStore {
 public:
  ElementStore(DType dtype, std::shared_ptr<SpareBlocks> spares,
               std::shared_ptr<Accelerator> memory);
  ElementStore(const ElementStore&) = delete;
  ElementStore& operator=(const ElementStore&) = delete;
  ~ElementStore();

  DType dtype() const { return dtype_; }
  size_t element_bytes() const { return element_bytes_; }
  const std::shared_ptr<SpareBlocks>& spares() const { return spares_; }
  const std::shared_ptr<Accelerator>& memory() const { return memory_; }

  // Returns the copy, which stays where it is.
  void* Add(Accelerator* source, const void* data, int64_t count, ThreadPool& pool);
  // These take the latest copy, which has `count` elements.
  void CopyLast(int64_t count, Accelerator* target, void* to, ThreadPool& pool) const;
  void RemoveLast(int64_t count);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    size_t size = 0;
    size_t used = 0;
  };

  void AddBlock(size_t bytes);
  void RemoveBlock();

  DType dtype_;
  size_t element_bytes_;
  std::shared_ptr<SpareBlocks> spares_;
  std::shared_ptr<Accelerator> memory_;  // which has a pool of its own, in place of the spares
  std::vector<Block> blocks_;
  std::vector<Tensor> objects_;  // in place of blocks, if the dtype is not plain
};

// What the handle that is input 0 names. T is final, which makes this quick enough for a loop.
template <typename T>
[[gnu::always_inline]] inline T& ResourceOf(const KernelContext& k) {
  Resource* resource = k.input<Handle>(0)->get();
  if (resource == nullptr || typeid(*resource) != typeid(T))
    throw InvalidArgument("The handle does not name a ", T::kKind);
  return static_cast<T&>(*resource);
}

// Gives output `i`, whose shape the kernel has only now found, and whose elements `fill` writes.
// `planned` is what the binder knew.
template <typename Fill>
void GiveOutput(KernelContext& k, int i, const TensorType& planned, const Shape& shape,
                Accelerator* memory, const Fill& fill) {
  if (planned.shape == shape) return fill(k.output(i));
  Tensor result = TensorIn(memory, {planned.dtype, shape});
  fill(result.data());
  k.SetOutput(i, std::move(result));
}

}  // namespace headrace
