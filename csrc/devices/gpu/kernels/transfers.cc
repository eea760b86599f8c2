// The border between a GPU and its host: copies across it, and the ops that a GPU accepts but
// leaves to the host.
#include "devices/fault_log.h"
#include "devices/kernel_registry.h"

namespace headrace::gpu {
namespace {

// Zero for an input that is absent.
size_t BytesToCopy(const BindContext& b) {
  return b.input_shape(0).is_known() ? b.input(0).bytes() : 0;
}

Kernel BindToDevice(BindContext& b) {
  return [memory = b.memory(), bytes = BytesToCopy(b)](KernelContext& k) {
    memory->Upload(k.output(0), k.input(0), bytes);
  };
}

// What follows a fault is garbage, which the host must not act on.
Kernel BindToHost(BindContext& b) {
  return [memory = b.memory(), bytes = BytesToCopy(b)](KernelContext& k) {
    k.faults(*memory).Check();
    memory->Download(k.output(0), k.input(0), bytes);
  };
}

Kernel BindCheckFaults(BindContext& b) {
  return [memory = b.memory()](KernelContext& k) { k.faults(*memory).Check(); };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("_ToDevice", kGpuTypes, BindToDevice);
  kernels.Add("_ToHost", kGpuTypes, BindToHost);
  kernels.Add("_CheckFaults", kGpuTypes, BindCheckFaults);

  // These look at a shape, or at whether there is a value at all.
  for (const char* op : {"Shape", "ShapeN", "Size", "Rank", "VariableShape",
                         "IsVariableInitialized", "VarIsInitializedOp"}) {
    kernels.Add(op,
                {.dtypes = kAllTypes, .site = Site::kHost, .unread = {"input", "ref", "resource"}});
  }
  for (const char* op :
       {"NoOp", "ControlTrigger", "Assert", "BroadcastArgs", "BroadcastGradientArgs",
        "ConcatOffset", "InvertPermutation", "Range", "LinSpace", "IdentityN", "DestroyResourceOp",
        "DestroyTemporaryVariable"}) {
    kernels.Add(op, {.dtypes = kAllTypes, .site = Site::kHost});
  }
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
