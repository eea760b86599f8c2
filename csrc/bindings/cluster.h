#pragma once

#include <string_view>

#include "headrace/frontend_cluster.h"
#include "status.h"

namespace headrace::bindings {

// `master` is a Server of this module, or else a function that makes RPCs to `target`.
TF_Session* NewClusterSession(TF_Graph* graph, const char* target, std::string_view config,
                              const py::object& master);

void BindCluster(py::module_& module);

}  // namespace headrace::bindings
