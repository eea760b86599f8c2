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

const KernelRegistry& KernelRegistry::For(std::string_view device_type) {
  using Registries = std::map<std::string_view, KernelRegistry>;
  // Never destroyed: other threads may still be running graphs when the process exits.
  static const Registries* const kRegistries = [] {
    auto registries = std::make_unique<Registries>();
    registries->try_emplace("");
    for (const KernelFamily* family = last_family; family != nullptr; family = family->next_) {
      family->add_((*registries)[family->device_type_]);
    }
    return registries.release();
  }();
  return kRegistries->at(kRegistries->contains(device_type) ? device_type : "");
}

void KernelRegistry::Add(std::string_view op, DTypeSet dtypes, Binder bind, bool fusable) {
  kernels_[std::string(op)].push_back({dtypes, bind, fusable});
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
    for (const KernelDef& kernel : found->second) dtypes = dtypes | kernel.dtypes;
  }
  return dtypes;
}

}  // namespace headrace
