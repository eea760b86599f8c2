// The front end's hooks into a graph: scopes, names, and what is known before it runs.
#include <algorithm>
#include <utility>

#include "c_api/frontend_scope.h"
#include "graph/context_proto.h"
#include "graph/function.h"
#include "graph/graph_def.h"
#include "graph/while_loop.h"

namespace headrace {

NodeScope ToNodeScope(const HR_NodeScope& scope) {
  NodeScope result{.prefix = scope.prefix,
                   .device = scope.device,
                   .origin = scope.origin,
                   .context = ToContext(scope.context)};
  for (const TF_Operation* input : ToSpan(scope.control_inputs, scope.num_control_inputs)) {
    result.control_inputs.push_back(ToNode(input));
  }
  for (const char* name : ToSpan(scope.colocated_with, scope.num_colocated_with)) {
    result.colocated_with.emplace_back(name);
  }
  return result;
}

namespace {

void Colocate(Attrs& attrs, std::vector<std::string> groups) {
  for (std::string& group : groups) group.insert(0, "loc:@");
  if (const AttrValue* given = attrs.Find("_class")) {
    for (const std::string& group : given->AsStrings()) {
      if (std::ranges::count(groups, group) == 0) groups.push_back(group);
    }
  }
  attrs.Set("_class", std::move(groups));
}

}  // namespace
}  // namespace headrace

using namespace headrace;

void HR_SetInputs(TF_OperationDescription* desc, const TF_Output* inputs, int num_inputs,
                  TF_Status* status) {
  Guard(status, [&] { desc->spec.inputs = ToOutputs(inputs, num_inputs); });
}

void HR_SetScope(TF_OperationDescription* desc, const HR_NodeScope* scope, TF_Status* status) {
  Guard(status, [&] {
    NodeScope given = ToNodeScope(*scope);
    NodeSpec& spec = desc->spec;
    spec.device = std::move(given.device);
    spec.origin = std::move(given.origin);
    spec.context = given.context;
    spec.control_inputs.insert(spec.control_inputs.end(), given.control_inputs.begin(),
                               given.control_inputs.end());
    if (!given.colocated_with.empty()) Colocate(spec.attrs, std::move(given.colocated_with));
  });
}

void HR_AbandonOperation(TF_OperationDescription* desc) { delete desc; }

void HR_GraphUniqueName(TF_Graph* graph, const char* name, bool mark_as_used, TF_Buffer* result,
                        TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    FillBuffer(result, graph->graph->UniqueName(name, mark_as_used));
  });
}

void HR_GraphAddFunction(TF_Graph* graph, const char* name, TF_Graph* body,
                         const TF_Output* arguments, int num_arguments, const TF_Output* results,
                         int num_results, TF_Operation* const* effects, int num_effects,
                         TF_Buffer* full_name, TF_Status* status) {
  Guard(status, [&] {
    std::vector<Node*> nodes;
    for (const TF_Operation* effect : ToSpan(effects, num_effects)) nodes.push_back(ToNode(effect));
    auto lock = body->graph->Lock();
    const auto function = MakeFunction(name, *body->graph, ToOutputs(arguments, num_arguments),
                                       ToOutputs(results, num_results), nodes);
    lock.unlock();
    lock = graph->graph->Lock();
    graph->graph->library().Add(function);
    FillBuffer(full_name, function->name);
  });
}

TF_Output HR_GraphCopyTensor(TF_Graph* graph, TF_Graph* source, TF_Output tensor,
                             TF_Status* status) {
  return Guard(status, [&] {
    auto lock = source->graph->Lock();
    const auto function = MakeFunction("copy", *source->graph, {}, ToOutputs(&tensor, 1), {});
    lock.unlock();
    lock = graph->graph->Lock();
    const NamedFunction named{function->name, {}, function};
    return ToHandle(Instantiate(Builder(*graph->graph), named, {}).results[0]);
  });
}

void HR_GraphToGraphDefWithShapes(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    FillBuffer(graph_def, EncodeGraphDef(*graph->graph, /*with_shapes=*/true));
  });
}

void HR_GraphToContextDefs(TF_Graph* graph, TF_Buffer* proto, TF_Status* status) {
  Guard(status, [&] {
    const auto lock = graph->graph->Lock();
    FillBuffer(proto, EncodeContextDefs(*graph->graph));
  });
}

void HR_OperationSetLoopOptions(TF_Operation* oper, bool back_prop, bool swap_memory,
                                TF_Status* status) {
  WithNode(oper, status, [&](Node& node) {
    if (WhileContext* loop = WhileContext::Of(&node)) {
      loop->set_options({loop->options().parallel_iterations, back_prop, swap_memory});
    }
  });
}

int HR_GraphNumOperations(TF_Graph* graph) {
  const auto lock = graph->graph->Lock();
  return graph->graph->num_nodes();
}

TF_Operation* HR_GraphOperation(TF_Graph* graph, int index) {
  return Guard(nullptr, [&] {
    const auto lock = graph->graph->Lock();
    return ToHandle(graph->graph->node(index));
  });
}

int HR_OperationIndex(TF_Operation* oper) {
  return Guard(nullptr, [&] { return ToNode(oper)->id(); });
}

const char* HR_OperationOrigin(TF_Operation* oper) {
  return Guard(nullptr, [&] {
    const Node* node = ToNode(oper);
    const auto lock = node->graph().Lock();
    return node->info()->origin.c_str();
  });
}

void HR_OperationSetDevice(TF_Operation* oper, const char* device, TF_Status* status) {
  Guard(status, [&] {
    Node* node = ToNode(oper);
    const auto lock = node->graph().Lock();
    node->graph().SetDevice(node, device);
  });
}

void HR_OperationAddControlInput(TF_Operation* oper, TF_Operation* input, TF_Status* status) {
  Guard(status, [&] {
    Node* node = ToNode(oper);
    const auto lock = node->graph().Lock();
    node->graph().AddControlInput(node, ToNode(input));
  });
}

TF_Tensor* HR_OutputStaticValue(TF_Output output, TF_Status* status) {
  return Guard(status, [&]() -> TF_Tensor* {
    const Output tensor = ToOutput(output);
    const auto lock = tensor.node->graph().Lock();
    Tensor value = tensor.node->graph().StaticValue(tensor);
    return value.present() ? ToHandle(std::move(value)).release() : nullptr;
  });
}

int HR_OutputKnownElements(TF_Output output, int64_t* values, unsigned char* known,
                           int max_elements, TF_Status* status) {
  return Guard(status, -1, [&] {
    const Output tensor = ToOutput(output);
    const auto lock = tensor.node->graph().Lock();
    const std::optional<PartialInts>& elements = tensor.facts().elements;
    if (!elements) return -1;
    const int count = static_cast<int>(elements->size());
    for (int i = 0; i < std::min(count, max_elements); ++i) {
      known[i] = (*elements)[i].has_value();
      values[i] = (*elements)[i].value_or(0);
    }
    return count;
  });
}
