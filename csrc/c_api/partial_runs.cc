#include "c_api/partial_runs.h"

#include <map>
#include <string>
#include <utility>

#include "base/fork.h"
#include "c_api/handles.h"

namespace headrace {
namespace {

struct Table {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<PartialRun>, std::less<>> runs;
  uint64_t issued = 0;
};

Table& TheTable() {
  static Table& table = *new Table;  // never destroyed: other threads may outlast main
  return table;
}

}  // namespace

const char* KeepPartialRun(std::shared_ptr<PartialRun> run) {
  Table& table = TheTable();
  const ForkSafeLock lock(table.mutex);
  const std::string handle = StrCat("partial run ", ++table.issued);
  return table.runs.emplace(handle, std::move(run)).first->first.c_str();
}

std::shared_ptr<PartialRun> FindPartialRun(const char* handle) {
  Table& table = TheTable();
  const ForkSafeLock lock(table.mutex);
  const auto found = table.runs.find(&Required(handle, "a partial run"));
  if (found == table.runs.end()) throw InvalidArgument("No partial run has the handle ", handle);
  return found->second;
}

void DropPartialRun(const char* handle) {
  Table& table = TheTable();
  decltype(table.runs)::node_type dropped;  // after the lock, since it may hold host functions
  const ForkSafeLock lock(table.mutex);
  dropped = table.runs.extract(ToText(handle));
}

}  // namespace headrace
