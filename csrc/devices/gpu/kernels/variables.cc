// Kernels that read, assign and add to the variables in a GPU's memory.
#include "devices/gpu/kernel_text.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace::gpu {
namespace {

// For a variable whose memory the plan could not pin.
Kernel BindRead(BindContext& b) {
  return [variable = b.variable(0), memory = b.memory()](KernelContext& k) {
    k.SetOutput(0, variable->Snapshot(memory));
  };
}

Kernel BindInPlace(const BindContext& b, std::string_view statement) {
  const TensorType& type = b.input(1);
  const Launch launch = KernelText(b, type.dtype)
                            .Writes("target", Place::Passed(type.dtype))
                            .Input("x", 1)
                            .SkipAfterFault()
                            .ForEach(type.shape.num_elements(), statement);
  return [=, variable = b.variable(0), memory = b.memory()](KernelContext& k) {
    const Variable::Update update(*variable, type.dtype, /*exclusive=*/false, memory);
    update.ExpectShape(type.shape, "value");
    launch.Run(&k, {std::array<const void*, 1>{update.data()}});
  };
}

Kernel BindAssign(BindContext& b) {
  const AttrValue* validates = b.node().attrs.Find("validate_shape");
  return [overwrite = BindInPlace(b, "target[i] = x[i];"), variable = b.variable(0),
          type = b.input(1), keep_shape = validates != nullptr && validates->AsBool(),
          memory = b.memory()](KernelContext& k) {
    if (variable->value().type() == type) return overwrite(k);
    k.faults(*memory).Check();  // since the device cannot undo a change of shape
    variable->Assign(type, k.input(1), keep_shape, memory);
  };
}

Kernel BindAssignAdd(BindContext& b) { return BindInPlace(b, "target[i] += x[i];"); }
Kernel BindAssignSub(BindContext& b) { return BindInPlace(b, "target[i] -= x[i];"); }

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("_Read", kGpuFloatTypes, BindRead);
  for (const char* suffix : {"", "VariableOp"}) {
    kernels.Add(StrCat("Assign", suffix), kGpuFloatTypes, BindAssign);
    kernels.Add(StrCat("AssignAdd", suffix), kGpuFloatTypes, BindAssignAdd);
    kernels.Add(StrCat("AssignSub", suffix), kGpuFloatTypes, BindAssignSub);
  }
}

const KernelFamily kFamily(kGpu, AddKernels);

}  // namespace
}  // namespace headrace::gpu
