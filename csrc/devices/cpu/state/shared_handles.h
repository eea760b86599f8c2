// Handles of the resources that a session keeps. One is a `resource` or, for the first version of
// an op, two strings: a container and a name.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "devices/device.h"
#include "devices/kernel.h"

namespace headrace {

// The kernel of the node that owns `resource`.
inline Kernel OutputHandle(const BindContext& b, Handle resource) {
  if (b.output(0).dtype == DType::kResource) {
    return [resource = std::move(resource)](KernelContext& k) { *k.output<Handle>(0) = resource; };
  }
  const std::string& shared_name = b.attr("shared_name").AsString();
  return [container = b.attr("container").AsString(),
          name = shared_name.empty() ? b.node().name : shared_name](KernelContext& k) {
    k.output<std::string>(0)[0] = container;
    k.output<std::string>(0)[1] = name;
  };
}

// Finds the T that an input names. `kind` is what messages call it.
template <typename T>
class HandleInput {
 public:
  HandleInput(const BindContext& b, const char* kind, int index = 0)
      : resources_(&b.device().resources()),
        kind_(kind),
        index_(index),
        is_resource_(b.input(index).dtype == DType::kResource) {}

  std::shared_ptr<T> operator()(const KernelContext& k) const {
    if (is_resource_) {
      auto found = std::dynamic_pointer_cast<T>(*k.input<Handle>(index_));
      if (!found) throw InvalidArgument("The handle does not name a ", kind_);
      return found;
    }
    const std::string* names = k.input<std::string>(index_);
    const NodeInfo owner = {.name = names[1], .attrs = {{"container", names[0]}}};
    return resources_->FindOrCreate<T>(
        owner, [&]() -> Handle { throw NotFound("No ", kind_, " is named '", owner.name, "'"); });
  }

 private:
  ResourceStore* resources_;
  const char* kind_;
  int index_;
  bool is_resource_;
};

}  // namespace headrace
