// Kernels of the staging ops.
#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "devices/cpu/state/waiters.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

using Element = std::vector<Tensor>;

int64_t BytesOf(const Element& element) {
  int64_t bytes = 0;
  for (const Tensor& tensor : element) bytes += static_cast<int64_t>(tensor.bytes());
  return bytes;
}

// Put and Get are polls.
class StagingArea : public Resource {
 public:
  explicit StagingArea(const NodeInfo& node)
      : dtypes_(node.attr("dtypes").AsTypes()),
        capacity_(node.attr("capacity").AsInt()),
        memory_limit_(node.attr("memory_limit").AsInt()) {}

  static std::shared_ptr<StagingArea> For(const BindContext& b) {
    auto area = b.device().resources().FindOrCreate<StagingArea>(
        b.node(), [&]() -> Handle { return std::make_shared<StagingArea>(b.node()); });
    if (area->dtypes_ != b.attr("dtypes").AsTypes()) {
      throw InvalidArgument("The shared staging area holds (", StrJoin(area->dtypes_, ", "), ")");
    }
    return area;
  }

  bool Put(const Element& element, KernelContext& k) {
    const int64_t bytes = BytesOf(element);
    if (memory_limit_ > 0 && bytes > memory_limit_) {
      throw ResourceExhausted("An element of ", bytes, " bytes exceeds the memory limit, ",
                              memory_limit_);
    }
    const ForkSafeLock lock(mutex_);
    if ((capacity_ > 0 && std::ssize(elements_) >= capacity_) ||
        (memory_limit_ > 0 && bytes_ + bytes > memory_limit_)) {
      waiters_.Add(k);
      return false;
    }
    elements_.push_back(element);
    bytes_ += bytes;
    waiters_.WakeAll();
    return true;
  }

  // Sets the outputs. Only the first element can be removed.
  bool Get(int64_t index, bool removes, KernelContext& k) {
    const ForkSafeLock lock(mutex_);
    if (index >= std::ssize(elements_)) {
      waiters_.Add(k);
      return false;
    }
    const Element& element = elements_[index];
    for (int i = 0; i < std::ssize(element); ++i) k.SetOutput(i, element[i]);
    if (removes) {
      bytes_ -= BytesOf(element);
      elements_.pop_front();
      waiters_.WakeAll();
    }
    return true;
  }

  int32_t size() const {
    const ForkSafeLock lock(mutex_);
    return static_cast<int32_t>(elements_.size());
  }

  void Clear() {
    const ForkSafeLock lock(mutex_);
    elements_.clear();
    bytes_ = 0;
    waiters_.WakeAll();
  }

 private:
  std::vector<DType> dtypes_;
  int64_t capacity_;
  int64_t memory_limit_;

  mutable std::mutex mutex_;
  std::deque<Element> elements_;
  int64_t bytes_ = 0;
  Waiters waiters_;
};

Kernel BindStage(BindContext& b) {
  std::vector<TensorType> types(b.num_inputs());
  for (int i = 0; i < b.num_inputs(); ++i) types[i] = b.input(i);
  return [area = StagingArea::For(b), types](KernelContext& k) {
    Element element(types.size());
    for (int i = 0; i < std::ssize(types); ++i) element[i] = Tensor::CopyOf(types[i], k.input(i));
    k.Await([area, element = std::move(element)](KernelContext& resumed) {
      return area->Put(element, resumed);
    });
  };
}

Kernel BindGet(BindContext& b) {
  return [area = StagingArea::For(b), peeks = b.num_inputs() == 1](KernelContext& k) {
    const int32_t index = peeks ? *k.input<int32_t>(0) : 0;
    if (index < 0) throw InvalidArgument("Cannot peek at index ", index);
    k.Await(
        [area, index, peeks](KernelContext& resumed) { return area->Get(index, !peeks, resumed); });
  };
}

Kernel BindSize(BindContext& b) {
  return [area = StagingArea::For(b)](KernelContext& k) { *k.output<int32_t>(0) = area->size(); };
}

Kernel BindClear(BindContext& b) {
  return [area = StagingArea::For(b)](KernelContext&) { area->Clear(); };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("Stage", kAllTypes, BindStage);
  kernels.Add("Unstage", kAllTypes, BindGet);
  kernels.Add("StagePeek", kAllTypes, BindGet);
  kernels.Add("StageSize", kAllTypes, BindSize);
  kernels.Add("StageClear", kAllTypes, BindClear);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
