#include "devices/resource_store.h"

#include "base/fork.h"

namespace headrace {
namespace {

std::string StringAttr(const NodeInfo& node, std::string_view name) {
  const AttrValue* value = node.attrs.Find(name);
  return value != nullptr ? value->AsString() : "";
}

}  // namespace

Handle ResourceStore::FindOrCreateAny(const NodeInfo& node, FunctionRef<Handle()> make) {
  std::pair key(StringAttr(node, "container"), StringAttr(node, "shared_name"));
  if (key.second.empty()) key.second = node.name;
  const ForkSafeLock lock(mutex_);
  Handle& resource = resources_[key];
  if (!resource) resource = make();
  return resource;
}

void ResourceStore::Clear() {
  decltype(resources_) released;  // destroyed after the lock is dropped
  const ForkSafeLock lock(mutex_);
  released.swap(resources_);
}

}  // namespace headrace
