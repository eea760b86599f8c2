// The ops and kernels that there are.
#include <span>

#include "c_api/handles.h"
#include "devices/kernel_registry.h"
#include "devices/kernel_type.h"
#include "graph/attr_proto.h"
#include "graph/function.h"
#include "graph/op_def_proto.h"
#include "graph/op_registry.h"

using namespace headrace;

namespace {

// clang-format off
namespace kernel_list { enum Field { kKernel = 1 }; }
namespace kernel_def { enum Field { kOp = 1, kDeviceType = 2, kConstraint = 3 }; }
namespace constraint { enum Field { kName = 1, kAllowed = 2 }; }
// clang-format on

std::vector<const OpDef*> PublicOps() {
  std::vector<const OpDef*> ops = OpRegistry::Global().All();
  std::erase_if(ops, [](const OpDef* op) { return op->name().starts_with('_'); });
  return ops;
}

// An op that the compiler takes apart has no kernel of its own, and so no constraint.
std::string EncodeKernelDef(const OpDef& op) {
  WireWriter writer;
  writer.Bytes(kernel_def::kOp, op.name()).Bytes(kernel_def::kDeviceType, kCpu);
  const DTypeSet dtypes = KernelRegistry::For(kCpu).SupportedTypes(op.name());
  if (const AttrDef* attr = KernelTypeAttr(op); attr != nullptr && !dtypes.empty()) {
    std::vector<DType> allowed = dtypes.ToVector();
    std::erase_if(allowed, [&](DType dtype) {
      return !attr->allowed_types.empty() && !attr->allowed_types.contains(dtype);
    });
    writer.Bytes(kernel_def::kConstraint,
                 WireWriter()
                     .Bytes(constraint::kName, attr->name)
                     .Bytes(constraint::kAllowed, EncodeAttrValue(std::move(allowed)))
                     .Finish());
  }
  return writer.Finish();
}

TF_Buffer* NewKernelList(std::span<const OpDef* const> ops) {
  WireWriter writer;
  for (const OpDef* op : ops) writer.Bytes(kernel_list::kKernel, EncodeKernelDef(*op));
  return NewBuffer(writer.Finish());
}

}  // namespace

void TF_GraphGetOpDef(TF_Graph* graph, const char* op_type, TF_Buffer* op_def, TF_Status* status) {
  WithGraph(graph, status, [&](Graph& g) {
    const auto function = g.library().Find(ToText(op_type));
    FillBuffer(op_def, function ? EncodeSignature(*function)
                                : EncodeOpDef(OpRegistry::Global().at(op_type)));
  });
}

TF_Buffer* TF_GetAllOpList() {
  return Guard(nullptr, [] { return NewBuffer(EncodeOpList(PublicOps())); });
}

TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status) {
  return Guard(status, [] { return NewKernelList(PublicOps()); });
}

TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op_type, TF_Status* status) {
  return Guard(status, [&] {
    std::vector<const OpDef*> ops = PublicOps();
    std::erase_if(ops, [name = ToText(op_type)](const OpDef* op) { return op->name() != name; });
    return NewKernelList(ops);
  });
}
