#include "graph/calls.h"

#include <utility>

#include "graph/function_body.h"
#include "graph/import.h"
#include "graph/inline_functions.h"

namespace headrace {

bool IsCall(const Graph& graph, std::string_view op) {
  return IsFunctionalOp(op) || graph.library().Find(op) != nullptr;
}

Node* AddCall(Graph& graph, NodeSpec spec) {
  if (const auto callee = graph.library().Find(spec.op)) {
    CheckArgumentTypes({spec.op, spec.attrs, callee}, spec.inputs);
  } else if (spec.op.ends_with("If") && !spec.inputs.empty()) {
    spec.attrs.Set("Tcond", BaseType(spec.inputs[0].dtype()));
  }
  ImportOptions options{.origin = spec.origin, .return_nodes = {spec.name}};
  NodeDef call{spec.name, spec.op, {}, std::move(spec.attrs), spec.device};
  const auto take = [&](Output value, int index) {
    // No node's name starts with an underscore.
    const EdgeName edge{StrCat("_input", call.inputs.size()), index};
    call.inputs.push_back(StrCat(edge));
    options.input_map.emplace(edge, value);
  };
  for (const Output& input : spec.inputs) take(input, 0);
  for (Node* input : spec.control_inputs) take({input}, EdgeName::kControl);
  GraphDef written{{std::move(call)}, graph.library(), kProducerVersion};
  return ImportGraphDef(graph, std::move(written), std::move(options)).nodes.at(0);
}

}  // namespace headrace
