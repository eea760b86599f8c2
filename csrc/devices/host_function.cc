#include "devices/host_function.h"

#include <map>
#include <mutex>

#include "base/fork.h"
#include "base/status.h"

namespace headrace {
namespace {

// A function's destructor may run the host's code, so none is destroyed under the mutex.
struct Table {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const HostFunction>> functions;
};

// Never destroyed: by the time the process exits, the host may be gone.
Table& TheTable() {
  static auto* const table = new Table;
  return *table;
}

}  // namespace

void RegisterHostFunction(const std::string& token, HostFunction function) {
  const auto shared = std::make_shared<const HostFunction>(std::move(function));
  const ForkSafeLock lock(TheTable().mutex);
  if (!TheTable().functions.try_emplace(token, shared).second) {
    throw Error(Code::kAlreadyExists, StrCat("The token '", token, "' already has a function"));
  }
}

void UnregisterHostFunction(const std::string& token) {
  decltype(Table::functions)::node_type removed;
  const ForkSafeLock lock(TheTable().mutex);
  removed = TheTable().functions.extract(token);
}

bool HasHostFunction(const std::string& token) {
  const ForkSafeLock lock(TheTable().mutex);
  return TheTable().functions.contains(token);
}

std::shared_ptr<const HostFunction> FindHostFunction(const std::string& token) {
  const ForkSafeLock lock(TheTable().mutex);
  const auto found = TheTable().functions.find(token);
  if (found == TheTable().functions.end()) {
    throw NotFound("No function of this process has the token '", token, "'");
  }
  return found->second;
}

}  // namespace headrace
