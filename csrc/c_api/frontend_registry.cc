// The signatures of ops, from which the front end makes its raw ops.
#include <algorithm>

#include "c_api/handles.h"
#include "devices/kernel_registry.h"
#include "graph/op_registry.h"
#include "headrace/frontend.h"
#include "headrace/frontend_debugging.h"

using namespace headrace;

namespace {

static_assert(static_cast<int>(AttrKind::kFunction) == TF_ATTR_FUNC, "the two enums are in step");

const OpDef& ToOpDef(const HR_OpDef* op) { return *reinterpret_cast<const OpDef*>(op); }

uint32_t ToMask(DTypeSet dtypes) {
  uint32_t mask = 0;
  for (int number = 1; number < kNumDTypes; ++number) {
    if (dtypes.contains(static_cast<DType>(number))) mask |= 1U << number;
  }
  return mask;
}

bool DescribeArg(const std::vector<ArgDef>& args, int index, HR_ArgDef* result) {
  if (index < 0 || index >= std::ssize(args)) return false;
  const ArgDef& arg = args[index];
  *result = {.name = arg.name.c_str(),
             .dtype = static_cast<int>(BaseType(arg.dtype)),
             .type_attr = arg.type_attr.c_str(),
             .number_attr = arg.number_attr.c_str(),
             .type_list_attr = arg.type_list_attr.c_str(),
             .is_ref = arg.is_ref};
  return true;
}

}  // namespace

const HR_OpDef* HR_FindOpDef(const char* op_type) {
  return Guard(nullptr, [&] {
    return reinterpret_cast<const HR_OpDef*>(OpRegistry::Global().Find(op_type));
  });
}

int HR_ListOps(const char** names, int max_names) {
  return Guard(nullptr, [&] {
    const std::vector<const OpDef*> ops = OpRegistry::Global().All();
    const int count = static_cast<int>(ops.size());
    for (int i = 0; i < std::min(count, max_names); ++i) names[i] = ops[i]->name().c_str();
    return count;
  });
}

bool HR_OpDefInput(const HR_OpDef* op, int index, HR_ArgDef* arg) {
  return DescribeArg(ToOpDef(op).inputs(), index, arg);
}

bool HR_OpDefOutput(const HR_OpDef* op, int index, HR_ArgDef* arg) {
  return DescribeArg(ToOpDef(op).outputs(), index, arg);
}

bool HR_OpDefAttr(const HR_OpDef* op, int index, HR_AttrDef* attr) {
  const std::vector<AttrDef>& attrs = ToOpDef(op).attrs();
  if (index < 0 || index >= std::ssize(attrs)) return false;
  const AttrDef& def = attrs[index];
  *attr = {.name = def.name.c_str(),
           .type = static_cast<TF_AttrType>(def.kind),
           .is_list = def.is_list,
           .has_default = def.default_value.has_value()};
  if (def.default_value && def.kind == AttrKind::kType && !def.is_list) {
    attr->default_type = static_cast<int>(def.default_value->AsType());
  }
  attr->allowed_types = ToMask(def.allowed_types);
  return true;
}

uint32_t HR_GpuKernelTypes(const char* op_type) {
  return Guard(nullptr, [&] { return ToMask(KernelRegistry::For(kGpu).SupportedTypes(op_type)); });
}

void HR_OpDefSupport(const HR_OpDef* op, HR_OpSupport* support) {
  const OpDef& def = ToOpDef(op);
  *support = {.has_gradient = def.gradient_function() != nullptr,
              .stops_gradients = def.stops_gradients(),
              .is_expanded = def.expansion_function() != nullptr,
              .is_stateful = def.has(Trait::kStateful)};
  support->cpu_types =
      Guard(nullptr, [&] { return ToMask(KernelRegistry::For(kCpu).SupportedTypes(def.name())); });
}
