// TF_NewWhile. The caller's two graphs become the functions of a While, which is then inlined.
#include "c_api/handles.h"
#include "graph/calls.h"
#include "graph/function.h"

using namespace headrace;

namespace {

// Everything that a TF_WhileParams points to. Its base is the graph of the condition, which is how
// it is found again.
struct LoopDraft : TF_Graph {
  std::shared_ptr<Graph> outer;
  std::vector<Output> initial;
  TF_Graph body;
  std::vector<TF_Output> cond_inputs;
  std::vector<TF_Output> body_inputs;
  std::vector<TF_Output> body_outputs;
};

std::unique_ptr<LoopDraft> TakeDraft(const TF_WhileParams* params) {
  return std::unique_ptr<LoopDraft>(params != nullptr ? static_cast<LoopDraft*>(params->cond_graph)
                                                      : nullptr);
}

std::vector<TF_Output> AddVariables(Graph& graph, std::string_view name,
                                    const std::vector<Output>& initial) {
  std::vector<TF_Output> variables;
  for (const Output& value : initial) {
    const Attrs attrs = {{"dtype", BaseType(value.dtype())}};
    variables.push_back(
        ToHandle(Builder(graph).Op("Placeholder", {}, attrs, StrCat(name, variables.size()))));
  }
  return variables;
}

Output ToResult(const Graph& graph, TF_Output given, DType dtype, const std::string& field) {
  if (given.oper == nullptr) throw InvalidArgument("TF_WhileParams `", field, "` isn't set");
  const Output result = ToOutput(graph, given);
  if (BaseType(result.dtype()) != dtype)
    throw InvalidArgument("`", field, "` must be ", dtype, ", but is ", result.dtype());
  return result;
}

NamedFunction ToFunction(std::string_view name, Graph& graph, const std::vector<TF_Output>& inputs,
                         const std::vector<Output>& results) {
  const std::vector<Output> arguments = ToOutputs(inputs.data(), static_cast<int>(inputs.size()));
  const auto function = MakeFunction(name, graph, arguments, results, {});
  return {function->name, {}, function};
}

Node* AddLoop(const LoopDraft& draft, const TF_WhileParams& params) {
  Graph& cond = *draft.graph;
  Graph& body = *draft.body.graph;
  const Output goes_on = ToResult(cond, params.cond_output, DType::kBool, "cond_output");
  std::vector<Output> next;
  for (const TF_Output& given : draft.body_outputs) {
    const DType dtype = BaseType(draft.initial[next.size()].dtype());
    next.push_back(ToResult(body, given, dtype, StrCat("body_outputs[", next.size(), "]")));
  }
  if (params.name == nullptr) throw InvalidArgument("TF_WhileParams `name` field is null");
  const Attrs attrs = {{"cond", ToFunction("cond", cond, draft.cond_inputs, {goes_on})},
                       {"body", ToFunction("body", body, draft.body_inputs, next)}};
  const auto lock = draft.outer->Lock();
  const std::string name = draft.outer->UniqueName(params.name, false);
  return AddCall(*draft.outer,
                 {.op = "While", .name = name, .inputs = draft.initial, .attrs = attrs});
}

}  // namespace

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int num_inputs, TF_Status* status) {
  LoopDraft* draft = WithGraph(graph, status, [&](Graph& outer) {
    auto made = std::make_unique<LoopDraft>();
    made->outer = graph->graph;
    made->initial = ToOutputs(outer, inputs, num_inputs);
    if (num_inputs == 0) throw InvalidArgument("TF_NewWhile() must be passed at least one input");
    made->cond_inputs = AddVariables(*made->graph, "cond_input", made->initial);
    made->body_inputs = AddVariables(*made->body.graph, "body_input", made->initial);
    made->body_outputs.resize(num_inputs);
    return made.release();
  });
  if (draft == nullptr) return {};
  return {.ninputs = num_inputs,
          .cond_graph = draft,
          .cond_inputs = draft->cond_inputs.data(),
          .body_graph = &draft->body,
          .body_inputs = draft->body_inputs.data(),
          .body_outputs = draft->body_outputs.data()};
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  const std::unique_ptr<LoopDraft> draft = TakeDraft(params);
  Guard(status, [&] {
    const LoopDraft& given = Required(draft.get(), "a loop from TF_NewWhile");
    const std::span results = ToSpan(outputs, std::ssize(given.initial));
    Node* loop = AddLoop(given, *params);
    for (int i = 0; i < std::ssize(results); ++i) results[i] = ToHandle(loop->output(i));
  });
}

void TF_AbortWhile(const TF_WhileParams* params) { TakeDraft(params); }
