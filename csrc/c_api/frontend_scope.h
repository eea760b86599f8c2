// The front end's scopes as the engine's.
#pragma once

#include "c_api/handles.h"
#include "graph/builder.h"
#include "headrace/frontend.h"

namespace headrace {

inline HR_ControlContext* ToHandle(ControlContext* context) {
  return reinterpret_cast<HR_ControlContext*>(context);
}
inline ControlContext* ToContext(HR_ControlContext* context) {
  return reinterpret_cast<ControlContext*>(context);
}

NodeScope ToNodeScope(const HR_NodeScope& scope);

}  // namespace headrace
