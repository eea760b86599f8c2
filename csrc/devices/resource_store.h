#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/function_ref.h"
#include "graph/node_info.h"

namespace headrace {

// Whether the state that the node names belongs to its task, and not to one session there.
bool OutlivesSession(const NodeInfo& node);

// A session's state: variables, queues, the counters of random ops. Safe to share between threads.
class ResourceStore {
 public:
  // On a server, `shared` holds what outlives the session.
  explicit ResourceStore(std::shared_ptr<ResourceStore> shared = nullptr)
      : shared_(std::move(shared)) {}

  // The resource that `node` names by its `container` and `shared_name` attributes or, without
  // those, by its own name. The first call makes it. Throws if it exists and is not a T.
  template <typename T, typename Make>
  std::shared_ptr<T> FindOrCreate(const NodeInfo& node, const Make& make) {
    auto found = std::dynamic_pointer_cast<T>(FindOrCreateAny(node, make));
    if (!found)
      throw InvalidArgument("The name of ", node.name, " belongs to another kind of resource");
    return found;
  }

  // The same without making it: null if there is none, or it is not a T.
  template <typename T>
  std::shared_ptr<T> Find(const NodeInfo& node) {
    return std::dynamic_pointer_cast<T>(StoreOf(node).Find(KeyOf(node)));
  }

  // Neither touches the shared store.
  void Clear();
  void ClearContainer(const std::string& container);

 private:
  using Key = std::pair<std::string, std::string>;  // a container and a name

  static Key KeyOf(const NodeInfo& node);
  ResourceStore& StoreOf(const NodeInfo& node);
  Handle FindOrCreateAny(const NodeInfo& node, FunctionRef<Handle()> make);
  Handle FindOrAdd(const Key& key, FunctionRef<Handle()> make);
  Handle Find(const Key& key);

  const std::shared_ptr<ResourceStore> shared_;
  std::mutex mutex_;
  std::map<Key, Handle> resources_;
};

}  // namespace headrace
