#include "runtime/saved_model.h"

#include <limits>
#include <utility>
#include <vector>

#include "base/files.h"
#include "graph/import.h"
#include "io/find_checkpoint.h"
#include "io/saved_model.h"

namespace headrace {
namespace {

std::string ReadModelFile(const std::string& directory) {
  const std::string path = directory + "/saved_model.pb";
  const FileStatus file = StatusOf(path);
  if (file.kind == FileStatus::Kind::kFile) {
    if (file.size > std::numeric_limits<int32_t>::max())
      throw InvalidArgument(path, " is larger than 2 GB");
    return ReadFile(path);
  }
  if (StatusOf(path + "txt").kind == FileStatus::Kind::kFile)
    throw Unimplemented(path, "txt is text, which only Python reads. Export the model as binary");
  throw NotFound("Could not find SavedModel .pb or .pbtxt at supplied export directory path: ",
                 directory);
}

// Runs the ops that a SavedModel names, with paths as their feeds.
class Starter {
 public:
  Starter(const Graph& graph, Session& session, const RunOptions& options)
      : graph_(graph), session_(session), options_(options) {}

  void Feed(std::string_view tensor, std::string path) {
    const EdgeName edge = EdgeName::Parse(tensor);
    feeds_.push_back(Find(edge)->output(edge.index));
    paths_.push_back(Tensor::Scalar(std::move(path)));
  }

  void Run(std::string_view op) {
    const Signature signature{feeds_, {}, {Find(EdgeName::Parse(op))}};
    session_.Run(*session_.Prepare(signature), paths_, {}, options_);
  }

 private:
  Node* Find(const EdgeName& edge) const {
    if (Node* node = graph_.FindNode(edge.node)) return node;
    throw InvalidArgument("The SavedModel names the node '", edge.node, "', which its graph lacks");
  }

  const Graph& graph_;
  Session& session_;
  const RunOptions& options_;
  std::vector<Output> feeds_;
  std::vector<Tensor> paths_;
};

bool HasVariables(Graph& graph, int first_node) {
  for (int id = first_node; id < graph.num_nodes(); ++id) {
    if (graph.node(id)->op().has(Trait::kVariable)) return true;
  }
  return false;
}

}  // namespace

LoadedModel LoadSavedModel(const std::shared_ptr<Graph>& graph, const std::string& directory,
                           const std::set<std::string_view>& tags,
                           const SessionOptions& session_options, const RunOptions& run_options) {
  const std::string file = ReadModelFile(directory);
  const ServedGraph served = FindServedGraph(file, tags);
  const std::string prefix = directory + "/variables/variables";
  LoadedModel loaded{.meta_graph_def = std::string(served.meta_graph_def)};
  const auto lock = graph->Lock();
  graph->AddAllOrNothing([&] {
    const int first_node = graph->num_nodes();
    ImportGraphDef(*graph, served.graph_def, {});
    auto session = std::make_unique<Session>(graph, session_options);
    Starter starter(*graph, *session, run_options);
    for (const ServedGraph::Asset& asset : served.assets)
      starter.Feed(asset.tensor, StrCat(directory, "/assets/", asset.file));
    // A graph without variables may have a saver all the same, but then no checkpoint.
    if (!served.restore_op.empty() &&
        (HasVariables(*graph, first_node) || !FindCheckpoint(prefix).empty())) {
      Starter restorer = starter;
      restorer.Feed(served.prefix_tensor, prefix);
      restorer.Run(served.restore_op);
    }
    if (!served.main_op.empty()) starter.Run(served.main_op);
    loaded.session = std::move(session);
  });
  return loaded;
}

}  // namespace headrace
