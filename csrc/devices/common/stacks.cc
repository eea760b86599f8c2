// Kernels of the stack ops.
#include <mutex>
#include <optional>
#include <vector>

#include "devices/common/element_store.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

class Stack final : public Resource {
 public:
  static constexpr const char* kKind = "stack";

  // A negative capacity is no limit.
  Stack(DType dtype, int64_t capacity, std::shared_ptr<SpareBlocks> spares)
      : dtype_(dtype), spares_(std::move(spares)), capacity_(capacity) {}

  void Push(KernelContext& k, const TensorType& type, const Device& device) {
    const auto lock = Open(type.dtype);
    if (size_ == capacity_) throw InvalidArgument("The stack overflowed its max_size, ", capacity_);
    if (!store_) store_.emplace(dtype_, spares_, device.shared_memory());
    store_->Add(device.memory(), k.input(1), type.shape.num_elements(), k.pool());
    if (runs_.empty() || runs_.back().shape != type.shape) runs_.push_back({type.shape});
    ++runs_.back().count;
    ++size_;
  }

  void Pop(KernelContext& k, const TensorType& planned, Accelerator* memory) {
    const auto lock = Open(planned.dtype);
    if (size_ == 0) throw InvalidArgument("The stack is empty when calling Pop()");
    const int64_t count = runs_.back().shape.num_elements();
    GiveOutput(k, 0, planned, runs_.back().shape, memory,
               [&](void* to) { store_->CopyLast(count, memory, to, k.pool()); });
    store_->RemoveLast(count);
    if (--runs_.back().count == 0) runs_.pop_back();
    --size_;
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
  }

 private:
  // Neighbours of one shape.
  struct Run {
    Shape shape;
    int64_t count = 0;
  };

  std::unique_lock<SpinLock> Open(DType dtype) {
    std::unique_lock lock(mutex_);
    if (closed_) throw InvalidArgument("The stack has already been closed");
    if (dtype != dtype_) throw InvalidArgument("The stack holds ", dtype_, ", not ", dtype);
    return lock;
  }

  SpinLock mutex_;
  DType dtype_;
  std::shared_ptr<SpareBlocks> spares_;
  std::optional<ElementStore> store_;  // in the memory that the first element came from
  std::vector<Run> runs_;
  int64_t capacity_;
  int64_t size_ = 0;
  bool closed_ = false;
};

Kernel BindStack(BindContext& b) {
  return
      [dtype = b.attr("elem_type").AsType(), spares = SpareBlocksOf(b.device())](KernelContext& k) {
        *k.output<Handle>(0) = std::make_shared<Stack>(dtype, *k.input<int32_t>(0), spares);
      };
}

// The compiler has consumers take the element itself in place of the output.
Kernel BindPush(BindContext& b) {
  return [type = b.input(1), &device = b.device()](KernelContext& k) {
    ResourceOf<Stack>(k).Push(k, type, device);
  };
}

Kernel BindPop(BindContext& b) {
  return [planned = TensorType{b.attr("elem_type").AsType(), b.output_shape(0)},
          memory = b.memory()](KernelContext& k) { ResourceOf<Stack>(k).Pop(k, planned, memory); };
}

Kernel BindClose(BindContext& /*b*/) {
  return [](KernelContext& k) { ResourceOf<Stack>(k).Close(); };
}

void AddCpuKernels(KernelRegistry& kernels) {
  kernels.Add("StackV2", kAllTypes, BindStack);
  kernels.Add("StackPushV2", kAllTypes, BindPush);
  kernels.Add("StackPopV2", kAllTypes, BindPop);
  kernels.Add("StackCloseV2", kAllTypes, BindClose);
}

void AddGpuKernels(KernelRegistry& kernels) {
  kernels.Add("StackV2", {.dtypes = kGpuTypes, .site = Site::kHost});
  kernels.Add("StackPushV2", {.dtypes = kGpuTypes, .bind = BindPush, .site = Site::kWithData});
  kernels.Add("StackPopV2", {.dtypes = kGpuTypes, .bind = BindPop, .site = Site::kWithHandle});
  kernels.Add("StackCloseV2", {.site = Site::kHost});
}

const KernelFamily kCpuFamily(kCpu, AddCpuKernels);
const KernelFamily kGpuFamily(kGpu, AddGpuKernels);

}  // namespace
}  // namespace headrace
