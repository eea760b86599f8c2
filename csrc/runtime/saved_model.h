#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "runtime/session.h"

namespace headrace {

struct LoadedModel {
  std::unique_ptr<Session> session;
  std::string meta_graph_def;
};

// Adds to `graph` the SavedModel's graph that has these tags, and opens a session in which its
// variables are restored and its main op has run. If this throws, the graph is as it was.
LoadedModel LoadSavedModel(const std::shared_ptr<Graph>& graph, const std::string& directory,
                           const std::set<std::string_view>& tags,
                           const SessionOptions& session_options, const RunOptions& run_options);

}  // namespace headrace
