// Kernels that park sparse tensors in the session under numbers, which a queue can carry. Graphs
// that TensorFlow wrote batch their sparse tensors this way.
#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/fork.h"
#include "devices/cpu/sparse/serialized.h"
#include "devices/device.h"
#include "devices/kernel_registry.h"

namespace headrace {
namespace {

constexpr int kParts = 3;

class SparseMap : public Resource {
 public:
  static std::shared_ptr<SparseMap> For(const BindContext& b) {
    return b.device().resources().FindOrCreate<SparseMap>(
        b.node(), []() -> Handle { return std::make_shared<SparseMap>(); });
  }

  // The handles have the shape of `serialized`, less its last axis.
  Tensor Add(const Tensor& serialized) {
    Tensor handles(DType::kInt64, serialized.shape().Slice(0, -1));
    const ForkSafeLock lock(mutex_);
    for (int64_t i = 0; i < handles.num_elements(); ++i) {
      std::copy_n(serialized.data<std::string>() + i * kParts, kParts, tensors_[next_].begin());
      handles.data<int64_t>()[i] = next_++;
    }
    return handles;
  }

  std::vector<std::string> Take(std::span<const int64_t> handles) {
    std::vector<std::string> serialized;
    const ForkSafeLock lock(mutex_);
    for (const int64_t handle : handles) {
      const auto found = tensors_.find(handle);
      if (found == tensors_.end())
        throw InvalidArgument("No sparse tensor has the handle ", handle);
      serialized.insert(serialized.end(), found->second.begin(), found->second.end());
    }
    for (const int64_t handle : handles) tensors_.erase(handle);
    return serialized;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<int64_t, std::array<std::string, kParts>> tensors_;
  int64_t next_ = 0;
};

template <SparseSerializer (*kSerializer)(const BindContext&)>
Kernel BindAdd(BindContext& b) {
  return [map = SparseMap::For(b), serialize = kSerializer(b)](KernelContext& k) {
    k.SetOutput(0, map->Add(serialize(k)));
  };
}

Kernel BindTake(BindContext& b) {
  return [map = SparseMap::For(b), batch = b.input_shape(0),
          dtype = b.output(1).dtype](KernelContext& k) {
    OutputDeserialized(DType::kString,
                       map->Take(std::span(k.input<int64_t>(0), batch.dim(0))).data(), batch, dtype,
                       k);
  };
}

void AddKernels(KernelRegistry& kernels) {
  constexpr DTypeSet kTypes = kPlainTypes | DTypeSet{DType::kString};
  kernels.Add("AddSparseToTensorsMap", kTypes, BindAdd<WholeSerializer>);
  kernels.Add("AddManySparseToTensorsMap", kTypes, BindAdd<RowSerializer>);
  kernels.Add("TakeManySparseFromTensorsMap", kTypes, BindTake);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
