// Adding the nodes of a GraphDef to a graph.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph_def.h"

namespace headrace {

struct ImportOptions {
  std::string prefix;  // empty, or ends in a slash
  // A name or the prefix, if it is taken, gets a suffix.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  std::string default_device;
  std::string origin;
  // What stands for an edge of the GraphDef. For a control edge, only the node counts.
  std::map<EdgeName, Output> input_map;
  bool refuses_unknown_inputs = false;
  // The GraphDef is the next part of a graph that is only run. Its names and frames may be those of
  // the earlier parts, and it gets no contexts.
  bool extends = false;
  std::vector<Node*> control_inputs;
  ControlContext* context = nullptr;
  std::vector<EdgeName> return_outputs;
  std::vector<std::string> return_nodes;
  DecodeBudget budget;
};

struct ImportResults {
  std::vector<Output> outputs;
  std::vector<Node*> nodes;
  std::vector<EdgeName> unknown_inputs;  // the keys of the input map that name nothing
};

// The nodes may come in any order. Calls and functional control flow become plain nodes, and
// branches and loops get their contexts back. Throws NotFound, naming every op that is missing, or
// else InvalidArgument, and then leaves the graph as it was.
ImportResults ImportGraphDef(Graph& graph, std::string_view graph_def, ImportOptions options);
ImportResults ImportGraphDef(Graph& graph, GraphDef written, ImportOptions options);

// Throws NotFound, naming every op of the nodes and of their functions that a graph may not have.
void CheckOpsAreKnown(const std::vector<NodeDef>& nodes, const FunctionLibrary& library);

}  // namespace headrace
