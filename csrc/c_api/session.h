#pragma once

#include "c_api/handles.h"
#include "runtime/session.h"

struct TF_Session {
  headrace::Session session;
};
