#include "devices/host_function.h"

#include <pthread.h>

#include <map>
#include <mutex>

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
  static Table* const table = [] {
    const auto unlock = [] { TheTable().mutex.unlock(); };
    pthread_atfork([] { TheTable().mutex.lock(); }, unlock, unlock);
    return new Table;
  }();
  return *table;
}

}  // namespace

void RegisterHostFunction(const std::string& token, HostFunction function) {
  const auto shared = std::make_shared<const HostFunction>(std::move(function));
  const std::scoped_lock lock(TheTable().mutex);
  if (!TheTable().functions.try_emplace(token, shared).second) {
    throw Error(Code::kAlreadyExists, StrCat("The token '", token, "' already has a function"));
  }
}

void UnregisterHostFunction(const std::string& token) {
  std::unique_lock lock(TheTable().mutex);
  const auto removed = TheTable().functions.extract(token);
  lock.unlock();
}

bool HasHostFunction(const std::string& token) {
  const std::scoped_lock lock(TheTable().mutex);
  return TheTable().functions.contains(token);
}

std::shared_ptr<const HostFunction> FindHostFunction(const std::string& token) {
  const std::scoped_lock lock(TheTable().mutex);
  const auto found = TheTable().functions.find(token);
  if (found == TheTable().functions.end()) {
    throw NotFound("No function of this process has the token '", token, "'");
  }
  return found->second;
}

}  // namespace headrace
