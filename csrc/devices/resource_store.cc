#include "devices/resource_store.h"

#include "base/fork.h"

namespace headrace {
namespace {

std::string StringAttr(const NodeInfo& node, std::string_view name) {
  const AttrValue* value = node.attrs.Find(name);
  return value != nullptr ? value->AsString() : "";
}

// TensorFlow's name for the default container.
std::string ContainerNamed(const std::string& name) { return name == "localhost" ? "" : name; }

}  // namespace

bool OutlivesSession(const NodeInfo& node) {
  if (node.is(Trait::kVariable) || !StringAttr(node, "shared_name").empty()) return true;
  if (const AttrValue* asked = node.attrs.Find("use_node_name_sharing")) return asked->AsBool();
  // The op that takes from such a map has this node's name as its shared name.
  return node.op->name().ends_with("ToTensorsMap");
}

ResourceStore::Key ResourceStore::KeyOf(const NodeInfo& node) {
  Key key(ContainerNamed(StringAttr(node, "container")), StringAttr(node, "shared_name"));
  if (key.second.empty()) key.second = node.name;
  return key;
}

ResourceStore& ResourceStore::StoreOf(const NodeInfo& node) {
  return shared_ != nullptr && OutlivesSession(node) ? *shared_ : *this;
}

Handle ResourceStore::FindOrCreateAny(const NodeInfo& node, FunctionRef<Handle()> make) {
  const Key key = KeyOf(node);
  if (shared_ == nullptr || node.op != nullptr) return StoreOf(node).FindOrAdd(key, make);
  // A bare name, as a handle of strings is, does not tell which store has it.
  Handle found = Find(key);
  if (found == nullptr) found = shared_->Find(key);
  return found != nullptr ? found : FindOrAdd(key, make);
}

Handle ResourceStore::FindOrAdd(const Key& key, FunctionRef<Handle()> make) {
  const ForkSafeLock lock(mutex_);
  Handle& resource = resources_[key];
  if (!resource) resource = make();
  return resource;
}

Handle ResourceStore::Find(const Key& key) {
  const ForkSafeLock lock(mutex_);
  const auto found = resources_.find(key);
  return found != resources_.end() ? found->second : nullptr;
}

void ResourceStore::ClearContainer(const std::string& container) {
  decltype(resources_) released;  // destroyed after the lock is dropped
  const std::string name = ContainerNamed(container);
  const ForkSafeLock lock(mutex_);
  auto next = resources_.lower_bound({name, ""});
  while (next != resources_.end() && next->first.first == name)
    released.insert(resources_.extract(next++));
}

void ResourceStore::Clear() {
  decltype(resources_) released;  // destroyed after the lock is dropped
  const ForkSafeLock lock(mutex_);
  released.swap(resources_);
}

}  // namespace headrace
