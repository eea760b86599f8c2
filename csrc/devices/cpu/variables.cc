// Kernels that read, assign, add to and destroy variables of either kind.
#include <algorithm>
#include <limits>
#include <utility>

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
  return
      [variable = b.variable(0)](KernelContext& k) { k.SetOutput(0, variable->Snapshot(nullptr)); };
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

template <typename T>
Kernel BindCountUpTo(BindContext& b) {
  const int64_t limit = std::min<int64_t>(b.attr("limit").AsInt(), std::numeric_limits<T>::max());
  return [variable = b.variable(0), limit](KernelContext& k) {
    const Variable::Update update(*variable, kDTypeOf<T>, true);
    update.ExpectShape({}, "a counter");
    T& count = *update.data<T>();
    if (count >= limit) throw OutOfRange("Reached limit of ", limit);
    *k.output<T>(0) = count++;
  };
}

Kernel BindDestroyTemporary(BindContext& b) {
  return [variable = b.variable(0)](KernelContext& k) {
    Tensor value = variable->Release();
    if (!value.present()) ThrowUninitialized(*variable);
    if (variable->memory() != nullptr)
      value = CopyTo(nullptr, value.type(), variable->memory(), value.data());
    k.SetOutput(0, std::move(value));
  };
}

Kernel BindDestroy(BindContext& b) {
  return [variable = b.variable(0),
          must_exist = !b.attr("ignore_lookup_error").AsBool()](KernelContext& /*k*/) {
    if (!variable->Release().present() && must_exist) {
      throw NotFound("Variable ", variable->name(), " has no value to destroy");
    }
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
  for (const char* op : {"CountUpTo", "ResourceCountUpTo"}) {
    kernels.Add(op, {DType::kInt32}, BindCountUpTo<int32_t>);
    kernels.Add(op, {DType::kInt64}, BindCountUpTo<int64_t>);
  }
  kernels.Add("DestroyTemporaryVariable", kAllTypes, BindDestroyTemporary);
  kernels.Add("DestroyResourceOp", kAllTypes, BindDestroy);
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace
