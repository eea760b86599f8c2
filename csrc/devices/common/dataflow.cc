// Kernels of the ops that steer a run: guards, merges and transfers between partitions.
#include "devices/accelerator.h"
#include "devices/kernel_registry.h"
#include "devices/rendezvous.h"

namespace headrace {
namespace {

// A flag on a branch that was not taken may be any byte, so it is not read as a bool.
bool IsSet(const KernelContext& k, int input) {
  return k.input(input) != nullptr && *k.input<uint8_t>(input) != 0;
}

Kernel BindBranch(BindContext& /*b*/) {
  return [](KernelContext& k) {
    *k.output<bool>(0) = !IsSet(k, 0);
    *k.output<bool>(1) = IsSet(k, 0);
  };
}

template <bool kAll>
Kernel BindCombineFlags(BindContext& b) {
  return [count = b.num_inputs()](KernelContext& k) {
    int i = 0;
    while (i < count && IsSet(k, i) == kAll) ++i;
    *k.output<bool>(0) = (i == count) == kAll;
  };
}

Kernel BindMerge(BindContext& b) {
  std::vector<TensorType> types(b.num_inputs() / 2);
  for (int i = 0; i < std::ssize(types); ++i) types[i] = b.input(i);
  return [types, allocated = b.output_shape(0).is_known(), memory = b.memory()](KernelContext& k) {
    const int count = static_cast<int>(types.size());
    int chosen = 0;
    while (chosen < count && !IsSet(k, count + chosen)) ++chosen;
    if (chosen == count || k.input(chosen) == nullptr)
      throw FailedPrecondition("No input of the merge has a value");
    const TensorType& type = types[chosen];
    if (allocated) {
      Transfer(type.dtype, memory, k.input(chosen), memory, k.output(0), type.shape.num_elements());
    } else {
      k.SetOutput(0, CopyTo(memory, type, memory, k.input(chosen)));
    }
    *k.output<int32_t>(1) = chosen;
  };
}

Kernel BindRequireTaken(BindContext& b) {
  return [name = b.node().name](KernelContext& k) {
    if (!IsSet(k, 0)) {
      throw InvalidArgument("Retval does not have value: '", name,
                            "' is on a branch that was not taken");
    }
  };
}

Kernel BindCopy(BindContext& b) {
  return [type = b.input(0), memory = b.memory()](KernelContext& k) {
    Transfer(type.dtype, memory, k.input(0), memory, k.output(0), type.shape.num_elements());
  };
}

Kernel BindSend(BindContext& b) {
  return [type = b.input(0), channel = b.attr("channel").AsInt()](KernelContext& k) {
    k.rendezvous().Send(channel,
                        k.input(0) != nullptr ? Tensor::CopyOf(type, k.input(0)) : Tensor());
  };
}

Kernel BindRecv(BindContext& b) {
  return [channel = b.attr("channel").AsInt()](KernelContext& k) {
    k.Await([channel](KernelContext& waiting) {
      std::optional<Tensor> value = waiting.rendezvous().TryReceive(channel, waiting.waker());
      if (value) waiting.SetOutput(0, std::move(*value));
      return value.has_value();
    });
  };
}

void AddCpuKernels(KernelRegistry& kernels) {
  kernels.Add("_Branch", kAllTypes, BindBranch);
  kernels.Add("_AllOf", kAllTypes, BindCombineFlags<true>);
  kernels.Add("_AnyOf", kAllTypes, BindCombineFlags<false>);
  kernels.Add("_Merge", kAllTypes, BindMerge);
  kernels.Add("_RequireTaken", kAllTypes, BindRequireTaken);
  kernels.Add("_Copy", kAllTypes, BindCopy);
  kernels.Add("_Send", kAllTypes, BindSend);
  kernels.Add("_Recv", kAllTypes, BindRecv);
}

void AddGpuKernels(KernelRegistry& kernels) {
  kernels.Add("_Merge", {.dtypes = kGpuTypes,
                         .bind = BindMerge,
                         .site = Site::kWithData,
                         .on_host = {"flags", "index"}});
  kernels.Add("_Copy", {.dtypes = kGpuTypes, .bind = BindCopy, .site = Site::kWithData});
}

const KernelFamily kCpuFamily(kCpu, AddCpuKernels);
const KernelFamily kGpuFamily(kGpu, AddGpuKernels);

}  // namespace
}  // namespace headrace
