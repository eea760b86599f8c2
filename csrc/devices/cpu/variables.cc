// Kernels that read, assign and add to variables of either kind.
#include "devices/cpu/elementwise.h"
#include "devices/kernel_registry.h"
#include "devices/variable.h"

namespace headrace {
namespace {

bool BoolAttr(const BindContext& b, std::string_view name, bool fallback) {
  const AttrValue* value = b.node().attrs.Find(name);
  return value != nullptr ? value->AsBool() : fallback;
}

// For a variable whose memory the plan could not pin.
Kernel BindRead(BindContext& b) {
  return [variable = b.variable(0)](KernelContext& k) {
    const Tensor value = variable->value();
    // Objects are replaced and never changed in place, so they can be shared.
    k.SetOutput(0, IsPlain(value.dtype()) ? value.Clone() : value);
  };
}

Kernel BindIsInitialized(BindContext& /*b*/) {
  return [](KernelContext& k) { *k.output<bool>(0) = k.input(0) != nullptr; };
}

Kernel BindAssign(BindContext& b) {
  return [variable = b.variable(0), type = b.input(1),
          keep_shape = BoolAttr(b, "validate_shape", false)](KernelContext& k) {
    variable->Assign(type, k.input(1), keep_shape);
  };
}

template <bool kAdd>
Kernel BindAccumulate(BindContext& b) {
  const TensorType& type = b.input(1);
  return [variable = b.variable(0), type, exclusive = BoolAttr(b, "use_locking", true),
          apply = BindInPlace(kAdd ? "Add" : "Sub", type.dtype, type.shape.num_elements())](
             KernelContext& k) {
    const Variable::Update update(*variable, type.dtype, exclusive);
    update.ExpectShape(type.shape, "value");
    apply(update.data(), k.input(1), k.pool());
  };
}

void AddKernels(KernelRegistry& kernels) {
  kernels.Add("_Read", kAllTypes, BindRead);
  kernels.Add("IsVariableInitialized", kAllTypes, BindIsInitialized);
  kernels.Add("VarIsInitializedOp", kAllTypes, BindIsInitialized);
  kernels.Add("Assign", kAllTypes, BindAssign);
  kernels.Add("AssignVariableOp", kAllTypes, BindAssign);
  constexpr DTypeSet kArithmetic = kRealTypes | kComplexTypes;
  kernels.Add("AssignAdd", kArithmetic, BindAccumulate<true>);
  kernels.Add("AssignAddVariableOp", kArithmetic, BindAccumulate<true>);
  kernels.Add("AssignSub", kArithmetic, BindAccumulate<false>);
  kernels.Add("AssignSubVariableOp", kArithmetic, BindAccumulate<false>);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
