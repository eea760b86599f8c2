#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/function_ref.h"
#include "graph/node_info.h"

namespace headrace {

// A session's state: variables, queues, the counters of random ops. Safe to share between threads.
class ResourceStore {
 public:
  // The resource that `node` names by its `container` and `shared_name` attributes or, without
  // those, by its own name. The first call makes it. Throws if it exists and is not a T.
  template <typename T, typename Make>
  std::shared_ptr<T> FindOrCreate(const NodeInfo& node, const Make& make) {
    auto found = std::dynamic_pointer_cast<T>(FindOrCreateAny(node, make));
    if (!found)
      throw InvalidArgument("The name of ", node.name, " belongs to another kind of resource");
    return found;
  }

  void Clear();

 private:
  Handle FindOrCreateAny(const NodeInfo& node, FunctionRef<Handle()> make);

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Handle> resources_;
};

}  // namespace headrace
