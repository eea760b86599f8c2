// Importing a GraphDef.
#include "graph/import.h"

#include <algorithm>

#include "c_api/frontend_scope.h"

using namespace headrace;

struct TF_ImportGraphDefOptions {
  ImportOptions options;
  std::optional<Error> error;  // the first mistake, which the import reports
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  std::vector<EdgeName> unknown_inputs;
  std::vector<const char*> unknown_names;
  std::vector<int> unknown_indices;
};

namespace {

void Change(TF_ImportGraphDefOptions* options, FunctionRef<void(ImportOptions&)> change) {
  if (options == nullptr) return;
  Guard(nullptr, [&] {
    try {
      change(options->options);
    } catch (...) {
      if (!options->error) options->error = CurrentError();
    }
  });
}

const ImportOptions& ToOptions(const TF_ImportGraphDefOptions* options) {
  if (Required(options, "import options").error) throw Error(*options->error);
  return options->options;
}

ImportResults Import(TF_Graph* graph, const TF_Buffer* graph_def,
                     const TF_ImportGraphDefOptions* options) {
  const auto lock = ToGraph(graph).Lock();
  return ImportGraphDef(ToGraph(graph), ToBytes(graph_def), ToOptions(options));
}

// Lends one of the results' lists.
template <typename T>
void Lend(TF_ImportGraphDefResults* results, std::vector<T> TF_ImportGraphDefResults::* list,
          int* count, T** items) {
  if (count != nullptr) *count = results != nullptr ? static_cast<int>((results->*list).size()) : 0;
  if (items != nullptr) *items = results != nullptr ? (results->*list).data() : nullptr;
}

}  // namespace

TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions() {
  return Guard(nullptr, [] { return new TF_ImportGraphDefOptions; });
}

void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options) { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix) {
  Change(options, [&](ImportOptions& o) {
    o.prefix = ToText(prefix);
    if (!o.prefix.empty() && !o.prefix.ends_with('/')) o.prefix += '/';
  });
}

void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options,
                                              const char* device) {
  Change(options, [&](ImportOptions& o) { o.default_device = ToText(device); });
}

void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options,
                                              unsigned char uniquify) {
  Change(options, [&](ImportOptions& o) { o.uniquify_names = uniquify != 0; });
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options,
                                               unsigned char uniquify) {
  Change(options, [&](ImportOptions& o) { o.uniquify_prefix = uniquify != 0; });
}

void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                             int index, TF_Output replacement) {
  Change(options, [&](ImportOptions& o) {
    o.input_map[{ToText(name), index}] =
        index == EdgeName::kControl ? Output{ToNode(replacement.oper)} : ToOutput(replacement);
  });
}

void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options,
                                                    const char* name, TF_Operation* replacement) {
  TF_ImportGraphDefOptionsAddInputMapping(options, name, EdgeName::kControl,
                                          {replacement, EdgeName::kControl});
}

void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                  TF_Operation* oper) {
  Change(options, [&](ImportOptions& o) { o.control_inputs.push_back(ToNode(oper)); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                             int index) {
  Change(options, [&](ImportOptions& o) {
    const EdgeName edge{ToText(name), index};
    if (index < 0) throw InvalidArgument("Cannot return output ", index, " of '", name, "'");
    o.return_outputs.push_back(edge);
  });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options) {
  return options != nullptr ? static_cast<int>(options->options.return_outputs.size()) : 0;
}

void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options,
                                                const char* name) {
  Change(options, [&](ImportOptions& o) { o.return_nodes.emplace_back(ToText(name)); });
}

int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options) {
  return options != nullptr ? static_cast<int>(options->options.return_nodes.size()) : 0;
}

void HR_ImportGraphDefOptionsSetScope(TF_ImportGraphDefOptions* options,
                                      const HR_NodeScope* scope) {
  Change(options, [&](ImportOptions& o) {
    NodeScope given = ToNodeScope(*scope);
    o.prefix = std::move(given.prefix);
    o.origin = std::move(given.origin);
    o.control_inputs = std::move(given.control_inputs);
    o.context = given.context;
    o.uniquify_names = true;
    o.refuses_unknown_inputs = true;
  });
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) { delete results; }

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* num_outputs,
                                           TF_Output** outputs) {
  Lend(results, &TF_ImportGraphDefResults::outputs, num_outputs, outputs);
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* num_opers,
                                              TF_Operation*** opers) {
  Lend(results, &TF_ImportGraphDefResults::operations, num_opers, opers);
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results,
                                                        int* num_mappings, const char*** names,
                                                        int** indices) {
  Lend(results, &TF_ImportGraphDefResults::unknown_names, num_mappings, names);
  Lend(results, &TF_ImportGraphDefResults::unknown_indices, num_mappings, indices);
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph,
                                                            const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options,
                                                            TF_Status* status) {
  return Guard(status, [&] {
    auto results = std::make_unique<TF_ImportGraphDefResults>();
    ImportResults found = Import(graph, graph_def, options);
    for (const Output& output : found.outputs) results->outputs.push_back(ToHandle(output));
    for (Node* node : found.nodes) results->operations.push_back(ToHandle(node));
    results->unknown_inputs = std::move(found.unknown_inputs);
    for (const EdgeName& edge : results->unknown_inputs) {
      results->unknown_names.push_back(edge.node.c_str());
      results->unknown_indices.push_back(edge.index);
    }
    return results.release();
  });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                             const TF_ImportGraphDefOptions* options,
                                             TF_Output* outputs, int num_outputs,
                                             TF_Status* status) {
  Guard(status, [&] {
    const ImportOptions& asked = ToOptions(options);
    if (num_outputs != std::ssize(asked.return_outputs) || !asked.return_nodes.empty()) {
      throw InvalidArgument("The options ask for ", asked.return_outputs.size(), " outputs and ",
                            asked.return_nodes.size(), " operations, but there is room for ",
                            num_outputs, " outputs");
    }
    const std::span room = ToSpan(outputs, num_outputs);
    std::ranges::transform(Import(graph, graph_def, options).outputs, room.begin(),
                           [](Output output) { return ToHandle(output); });
  });
}

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                            const TF_ImportGraphDefOptions* options, TF_Status* status) {
  Guard(status, [&] { Import(graph, graph_def, options); });
}
