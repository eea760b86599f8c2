#include "devices/kernel_registry.h"

#include <utility>

#include "devices/expansion_kernel.h"
#include "devices/kernel_type.h"

namespace headrace {
namespace {

constinit const KernelFamily* last_family = nullptr;

}  // namespace

KernelFamily::KernelFamily(std::string_view device_type, void (*add)(KernelRegistry&)) noexcept
    : device_type_(device_type), add_(add), next_(std::exchange(last_family, this)) {}

DType KernelDType(const NodeInfo& node) {
  const AttrDef* attr = KernelTypeAttr(*node.op);
  return attr != nullptr ? node.attr(attr->name).AsType() : DType::kInvalid;
}

const KernelRegistry* KernelRegistry::Collect(std::string_view device_type) {
  auto registry = std::make_unique<KernelRegistry>();
  for (const KernelFamily* family = last_family; family != nullptr; family = family->next_) {
    if (family->device_type_ == device_type) family->add_(*registry);
  }
  return registry.release();
}

// Never destroyed: other threads may still be running graphs when the process exits.
const KernelRegistry& KernelRegistry::For(std::string_view device_type) {
  if (device_type == kGpu) {
    static const KernelRegistry* const kForGpu = Collect(kGpu);
    return *kForGpu;
  }
  static const KernelRegistry* const kForCpu = Collect(kCpu);
  static const KernelRegistry* const kEmpty = new KernelRegistry;
  return device_type == kCpu ? *kForCpu : *kEmpty;
}

void KernelRegistry::Add(std::string_view op, DTypeSet dtypes, Binder bind, bool fusable) {
  Add(op, {dtypes, bind, fusable});
}

void KernelRegistry::Add(std::string_view op, KernelDef kernel) {
  kernels_[std::string(op)].push_back(std::move(kernel));
}

const KernelDef* KernelRegistry::Find(const NodeInfo& node) const {
  static const KernelDef kExpansion{.bind = BindExpansion};
  if (node.op->expansion_function() != nullptr) return &kExpansion;
  const auto found = kernels_.find(node.op->name());
  if (found == kernels_.end()) return nullptr;
  const DType dtype = KernelDType(node);
  for (const KernelDef& kernel : found->second) {
    if (dtype == DType::kInvalid || kernel.dtypes.contains(dtype)) return &kernel;
  }
  return nullptr;
}

DTypeSet KernelRegistry::SupportedTypes(std::string_view op) const {
  DTypeSet dtypes;
  if (const auto found = kernels_.find(op); found != kernels_.end()) {
    for (const KernelDef& kernel : found->second) {
      if (kernel.site != Site::kHost) dtypes = dtypes | kernel.dtypes;
    }
  }
  return dtypes;
}

}  // namespace headrace
