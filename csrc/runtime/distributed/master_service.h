#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "runtime/distributed/served_session.h"

namespace headrace {

// TensorFlow's MasterService, without its transport. Safe to share between threads.
class MasterService {
 public:
  explicit MasterService(std::shared_ptr<Master> master) : master_(std::move(master)) {}

  // Takes a serialized request, and returns the response. One method is not TensorFlow's: "Attend"
  // takes a CloseSessionRequest, and says that the host will close the session if its client goes.
  std::string Call(std::string_view method, std::string_view request, Cancellation& cancelled);
  // Closes the sessions that are not attended, and have been idle for too long.
  void CloseIdleSessions();
  void CloseAllSessions();

 private:
  struct Entry {
    std::shared_ptr<ServedSession> session;  // which each call in progress shares
    RunControl::Clock::time_point last_used;
    bool is_attended = false;
  };

  std::string CreateSession(std::string_view request);
  std::string RunStep(std::string_view request, Cancellation& cancelled);
  void Reset(std::string_view request, Cancellation& cancelled);
  // `id_field` is where the request has its id, if it has one. An id is accepted only once.
  std::shared_ptr<ServedSession> SessionOf(std::string_view request, int id_field = 0);
  void CloseSessions(FunctionRef<bool(const std::string&, Entry&)> is_chosen);

  const std::shared_ptr<Master> master_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> sessions_;
  std::unordered_set<int64_t> request_ids_;
  std::deque<int64_t> request_order_;
};

}  // namespace headrace
