// Functions: making one out of a graph, and giving it to another.
#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "c_api/handles.h"
#include "graph/attr_proto.h"
#include "graph/function_proto.h"
#include "graph/inline_functions.h"
#include "graph/op_registry.h"

using namespace headrace;

struct TF_Function {
  FunctionDef definition;
};

namespace {

template <typename Function>
auto& ToDefinition(Function* function) {
  return Required(function, "a function").definition;
}

// A function's arguments and results are named like identifiers, and each differently.
class SignatureNames {
 public:
  // A name like the node's.
  std::string Derive(const Node& node, const std::unordered_set<std::string>& avoided = {}) {
    std::string stem = ToLower(node.name());
    std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    stem.erase(stem.begin(), std::ranges::find_if(stem, IsLetter));
    if (stem.empty()) stem = "unknown";
    std::string name = stem;
    for (int i = 0; avoided.contains(name) || !taken_.insert(name).second; ++i)
      name = StrCat(stem, '_', i);
    return name;
  }

  std::string Claim(std::string name) {
    // A body that calls this function names the result as node:name:index.
    if (name.empty() || name.find(':') != std::string::npos)
      throw InvalidArgument("The output name '", name, "' is empty or has a colon");
    if (!taken_.insert(name).second)
      throw InvalidArgument("Cannot have duplicate output names, but '", name, "' is repeated");
    return name;
  }

 private:
  static bool IsLetter(char c) { return c >= 'a' && c <= 'z'; }

  std::unordered_set<std::string> taken_;
};

std::vector<const Node*> AllNodesBut(Graph& graph, const std::vector<Output>& inputs) {
  std::vector<bool> is_input(graph.num_nodes());
  for (const Output& input : inputs) {
    if (input.node->num_outputs() != 1) {
      throw InvalidArgument("When num_opers is -1, the operation of each input must have one ",
                            "output, but '", input.node->name(), "' has more");
    }
    is_input[input.node->id()] = true;
  }
  std::vector<const Node*> nodes;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    if (!is_input[id]) nodes.push_back(graph.node(id));
  }
  return nodes;
}

FunctionParts NameParts(std::vector<const Node*> nodes, const std::vector<Output>& inputs,
                        const std::vector<Output>& outputs, const char* const* output_names) {
  std::unordered_set<std::string> node_names;
  for (const Node* node : nodes) {
    if (!node_names.insert(node->name()).second)
      throw InvalidArgument("'", node->name(), "' is in the function's body more than once");
  }
  const auto plain = [](Output tensor) {
    if (!IsRef(tensor.dtype())) return tensor;
    throw InvalidArgument("A function cannot take or return the ref '", tensor.name(), "'");
  };
  FunctionParts parts{.nodes = std::move(nodes)};
  SignatureNames names;
  for (size_t i = 0; output_names != nullptr && i < outputs.size(); ++i)
    parts.results.emplace_back(names.Claim(ToText(output_names[i])), plain(outputs[i]));
  for (size_t i = 0; output_names == nullptr && i < outputs.size(); ++i)
    parts.results.emplace_back(names.Derive(*outputs[i].node), plain(outputs[i]));
  for (const Output& input : inputs)
    parts.arguments.emplace_back(names.Derive(*input.node, node_names), plain(input));
  return parts;
}

}  // namespace

TF_Function* TF_GraphToFunction(const TF_Graph* body, const char* name, unsigned char append_hash,
                                int num_opers, const TF_Operation* const* opers, int num_inputs,
                                const TF_Output* inputs, int num_outputs, const TF_Output* outputs,
                                const char* const* output_names,
                                const TF_FunctionOptions* /*options*/, const char* description,
                                TF_Status* status) {
  return WithGraph(body, status, [&](Graph& graph) {
    const std::vector<Output> arguments = ToOutputs(graph, inputs, num_inputs);
    std::vector<const Node*> nodes;
    if (num_opers == -1) {
      nodes = AllNodesBut(graph, arguments);
    } else {
      for (const TF_Operation* oper : ToSpan(opers, num_opers))
        nodes.push_back(ToNode(graph, oper));
    }
    FunctionDef function = DefineFunction(
        ToText(name), NameParts(std::move(nodes), arguments, ToOutputs(graph, outputs, num_outputs),
                                output_names));
    if (description != nullptr) function.description = description;
    if (append_hash != 0) function.name += StrCat('_', FingerprintOf(function));
    return new TF_Function{std::move(function)};
  });
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) {
  return Guard(status, [&] {
    DecodeBudget budget;
    return new TF_Function{DecodeFunctionDef(ToBytes(proto, length), budget)};
  });
}

void TF_DeleteFunction(TF_Function* function) { delete function; }

const char* TF_FunctionName(TF_Function* function) {
  return Guard(nullptr, [&] { return ToDefinition(function).name.c_str(); });
}

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) {
  Guard(status, [&] { FillBuffer(function_def, EncodeFunctionDef(ToDefinition(function))); });
}

void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                  size_t length, TF_Status* status) {
  Guard(status, [&] {
    ToDefinition(function).annotations.Set(ToText(name), DecodeAttrValue(ToBytes(proto, length)));
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* value,
                                  TF_Status* status) {
  Guard(status, [&] {
    const FunctionDef& definition = ToDefinition(function);
    const AttrValue* found = definition.annotations.Find(ToText(name));
    if (found == nullptr)
      throw InvalidArgument("Function '", definition.name, "' has no attr named '", name, "'");
    FillBuffer(value, EncodeAttrValue(*found));
  });
}

void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) {
  WithGraph(graph, status, [&](Graph& g) {
    const FunctionDef& definition = ToDefinition(function);
    const std::string& name = definition.name;
    if (gradient != nullptr)
      throw Unimplemented("A function's gradient is that of its body, and cannot be replaced");
    if (name.empty() || OpRegistry::Global().Find(name) != nullptr || IsFunctionalOp(name))
      throw InvalidArgument("Cannot add function '", name, "': it needs a name that no op has");
    g.library() = LinkedWith(g.library(), definition);
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) {
  return WithGraph(graph, nullptr,
                   [](Graph& g) { return static_cast<int>(g.library().functions().size()); });
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int max_functions,
                         TF_Status* status) {
  return WithGraph(graph, status, [&](Graph& g) {
    const std::span room = ToSpan(functions, max_functions);
    std::vector<std::unique_ptr<TF_Function>> copies;
    for (const auto& [name, definition] : g.library().functions()) {
      if (copies.size() < room.size()) copies.push_back(std::make_unique<TF_Function>(*definition));
    }
    std::ranges::transform(copies, room.begin(), [](auto& copy) { return copy.release(); });
    return static_cast<int>(copies.size());
  });
}
