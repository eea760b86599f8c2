#pragma once

#include "c_api/handles.h"
#include "runtime/session.h"

struct TF_Session {
  std::unique_ptr<headrace::Session> session;
  uint64_t incarnation = 0;  // of its first device
};

namespace headrace {

inline Session& ToSession(TF_Session* session) { return *Required(session, "a session").session; }

}  // namespace headrace
