#pragma once

#include "c_api/handles.h"
#include "runtime/abstract_session.h"

struct TF_Session {
  std::unique_ptr<headrace::AbstractSession> session;
};

struct HR_Cancellation {
  headrace::Cancellation cancellation;
};

namespace headrace {

inline AbstractSession& ToSession(TF_Session* session) {
  return *Required(session, "a session").session;
}

}  // namespace headrace
