#include "graph/op_registry.h"

#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

constinit const OpFamily* last_family = nullptr;

}  // namespace

OpFamily::OpFamily(void (*define)(OpRegistry&)) noexcept
    : define_(define), next_(std::exchange(last_family, this)) {}

const OpRegistry& OpRegistry::Global() {
  // Never destroyed: other threads may still be running graphs when the process exits.
  static const OpRegistry* const kRegistry = [] {
    auto registry = std::make_unique<OpRegistry>();
    for (const OpFamily* family = last_family; family != nullptr; family = family->next_) {
      family->define_(*registry);
    }
    return registry.release();
  }();
  return *kRegistry;
}

OpDef& OpRegistry::Add(std::string_view name) {
  const auto [entry, added] = ops_.try_emplace(std::string(name), std::string(name));
  if (!added) throw Internal("The op ", name, " is defined twice");
  return entry->second;
}

const OpDef* OpRegistry::Find(std::string_view name) const {
  const auto entry = ops_.find(name);
  return entry == ops_.end() ? nullptr : &entry->second;
}

const OpDef& OpRegistry::at(std::string_view name) const {
  const OpDef* op = Find(name);
  if (op == nullptr) throw NotFound("Op type not registered '", name, "'");
  return *op;
}

std::vector<const OpDef*> OpRegistry::All() const {
  std::vector<const OpDef*> all;
  all.reserve(ops_.size());
  for (const auto& [name, op] : ops_) all.push_back(&op);
  return all;
}

}  // namespace headrace
