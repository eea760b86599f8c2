#include "runtime/distributed/master_service.h"

#include <utility>
#include <vector>

#include "base/wire.h"
#include "runtime/distributed/errors.h"
#include "runtime/distributed/master_protocol.h"
#include "runtime/settings.h"

namespace headrace {
namespace {

using namespace master_protocol;

// clang-format off
namespace reset_request { enum Field { kContainer = 1, kDeviceFilters = 2 }; }
namespace request_id { enum Field { kOfMakeCallable = 3, kOfRunCallable = 4, kOfSetup = 5 }; }
// clang-format on

std::string HandleIn(std::string_view request) {
  std::string handle;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == kSessionHandle) handle = reader.Bytes();
  }
  return handle;
}

int64_t NumberIn(std::string_view request, int field) {
  int64_t number = 0;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == field) number = reader.Int();
  }
  return number;
}

}  // namespace

std::string MasterService::Call(std::string_view method, std::string_view request,
                                Cancellation& cancelled) {
  if (method == "RunStep") return RunStep(request, cancelled);
  if (method == "RunCallable")
    return SessionOf(request, request_id::kOfRunCallable)->RunCallable(request, cancelled);
  if (method == "CreateSession") return CreateSession(request);
  if (method == "ExtendSession") return SessionOf(request)->ExtendSession(request);
  if (method == "PartialRunSetup")
    return SessionOf(request, request_id::kOfSetup)->PartialRunSetup(request);
  if (method == "MakeCallable")
    return SessionOf(request, request_id::kOfMakeCallable)->MakeCallable(request, cancelled);
  const std::string handle = HandleIn(request);
  if (method == "ListDevices")
    return handle.empty() ? ServedSession(master_, {}, {}, {}).ListDevices()
                          : SessionOf(request)->ListDevices();
  if (method == "ReleaseCallable") {
    SessionOf(request)->ReleaseCallable(request);
  } else if (method == "Reset") {
    Reset(request, cancelled);
  } else if (method == "CloseSession") {
    CloseSessions([&](const std::string& each, const Entry&) { return each == handle; });
  } else if (method == "Attend") {
    const std::scoped_lock lock(mutex_);
    if (const auto found = sessions_.find(handle); found != sessions_.end())
      found->second.is_attended = true;
  } else {
    throw Unimplemented("The master has no method ", method);
  }
  return {};
}

std::string MasterService::CreateSession(std::string_view request) {
  std::string_view graph_def;
  std::string_view target;
  std::string_view config;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == create_request::kGraphDef) graph_def = reader.Bytes();
    if (reader.field() == create_request::kConfig) config = reader.Bytes();
    if (reader.field() == create_request::kTarget) target = reader.Bytes();
  }
  auto session = std::make_shared<ServedSession>(master_, graph_def, target, config);
  const std::string handle = StrCat(RandomId());
  const std::scoped_lock lock(mutex_);
  sessions_[handle] = {std::move(session), RunControl::Clock::now()};
  return WireWriter().Bytes(create_response::kHandle, handle).Finish();
}

std::string MasterService::RunStep(std::string_view request, Cancellation& cancelled) {
  try {
    return SessionOf(request, run_request::kId)->RunStep(request, cancelled);
  } catch (const Error& error) {
    // The status of an RPC has room for little text, and an Unavailable one would be retried.
    if (NumberIn(request, run_request::kErrorsInBody) == 0) throw;
    return WireWriter()
        .Int(run_response::kCode, static_cast<int>(error.code()))
        .Bytes(run_response::kMessage, TextOf(error))
        .Finish();
  }
}

void MasterService::Reset(std::string_view request, Cancellation& cancelled) {
  std::vector<std::string> containers;
  std::vector<std::string> filters;
  for (WireReader reader(request); reader.Next();) {
    if (reader.field() == reset_request::kContainer) containers.emplace_back(reader.Bytes());
    if (reader.field() == reset_request::kDeviceFilters) filters.emplace_back(reader.Bytes());
  }
  const RunOptions options;
  RunControl control(cancelled, options, 0, nullptr);
  master_->Reset(containers, filters, control);
  CloseAllSessions();
}

std::shared_ptr<ServedSession> MasterService::SessionOf(std::string_view request, int id_field) {
  constexpr size_t kMostRequestIds = 100'000;
  const std::string handle = HandleIn(request);
  const int64_t id = NumberIn(request, id_field);
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(handle);
  if (found == sessions_.end()) {
    throw Aborted("Session ", handle, " is not found. Its master has restarted or been reset, or ",
                  "has closed it after it lost touch. Open a new session");
  }
  if (id != 0) {
    if (!request_ids_.insert(id).second)
      throw Aborted("The request ", id, " has been received before, and may have been run");
    request_order_.push_back(id);
    if (request_order_.size() > kMostRequestIds) {
      request_ids_.erase(request_order_.front());
      request_order_.pop_front();
    }
  }
  found->second.last_used = RunControl::Clock::now();
  return found->second.session;
}

void MasterService::CloseSessions(FunctionRef<bool(const std::string&, Entry&)> is_chosen) {
  std::vector<std::shared_ptr<ServedSession>> closing;
  std::unique_lock lock(mutex_);
  for (auto next = sessions_.begin(); next != sessions_.end();) {
    const auto entry = next++;
    if (is_chosen(entry->first, entry->second))
      closing.push_back(std::move(sessions_.extract(entry).mapped().session));
  }
  lock.unlock();
  for (const std::shared_ptr<ServedSession>& session : closing) session->Close();
}

void MasterService::CloseIdleSessions() {
  const auto now = RunControl::Clock::now();
  CloseSessions([&](const std::string&, Entry& entry) {
    if (entry.session.use_count() > 1) entry.last_used = now;
    return !entry.is_attended && now - entry.last_used > master_->options().most_idle_time;
  });
}

void MasterService::CloseAllSessions() {
  CloseSessions([](const std::string&, const Entry&) { return true; });
}

}  // namespace headrace
