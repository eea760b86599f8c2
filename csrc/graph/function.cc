#include "graph/function.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/hashes.h"
#include "graph/function_proto.h"

namespace headrace {
namespace {

bool HoldsFunctions(const AttrValue& value) { return value.kind() == AttrKind::kFunction; }

std::span<const NamedFunction> FunctionsOf(const AttrValue& value) {
  if (!HoldsFunctions(value)) return {};
  return value.is_list() ? std::span(value.AsFunctions()) : std::span(&value.AsFunction(), 1);
}

AttrValue MapFunctions(const AttrValue& value, FunctionRef<void(NamedFunction&)> change) {
  const std::span<const NamedFunction> given = FunctionsOf(value);
  if (given.empty()) return value;
  std::vector<NamedFunction> functions(given.begin(), given.end());
  std::ranges::for_each(functions, change);
  return value.is_list() ? AttrValue(std::move(functions)) : AttrValue(std::move(functions[0]));
}

// "node:output_name:1", as a function's body spells it.
std::string BodyName(Output tensor) {
  int index = tensor.index;
  for (const ArgDef& arg : tensor.node->op().outputs()) {
    const int count = arg.Count(tensor.node->attrs());
    if (index < count) return StrCat(tensor.node->name(), ':', arg.name, ':', index);
    index -= count;
  }
  throw Internal("The signature of ", tensor.node->type(), " has no ", tensor.name());
}

// By id, whether the results or the effects depend on the node.
std::vector<bool> NeededNodes(const Graph& graph, std::span<const Output> results,
                              std::span<Node* const> effects) {
  std::vector<bool> needed(graph.num_nodes());
  std::vector<const Node*> pending(effects.begin(), effects.end());
  for (const Output& result : results) pending.push_back(result.node);
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (&node.graph() != &graph || needed[node.id()]) continue;
    needed[node.id()] = true;
    for (const Output& input : node.inputs()) pending.push_back(input.node);
    pending.insert(pending.end(), node.control_inputs().begin(), node.control_inputs().end());
  }
  return needed;
}

}  // namespace

std::shared_ptr<const FunctionDef> FunctionLibrary::Find(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as functions nest.
void FunctionLibrary::Add(const std::shared_ptr<const FunctionDef>& function) {
  if (const auto earlier = Find(function->name)) {
    if (earlier == function || EncodeFunctionDef(*earlier) == EncodeFunctionDef(*function)) return;
    throw InvalidArgument("Cannot add function '", function->name,
                          "', because a different function has the same name");
  }
  for (const auto& [name, callee] : function->callees.functions()) Add(callee);
  AddAlone(function);
}

void FunctionLibrary::AddAlone(const std::shared_ptr<const FunctionDef>& function) {
  functions_.emplace(function->name, function);
}

void FunctionLibrary::Link(Attrs& attrs) const {
  if (std::ranges::none_of(attrs, HoldsFunctions, &Attrs::Entry::second)) return;
  attrs = MapAttrs(attrs, [this](const AttrValue& value) {
    return MapFunctions(value, [this](NamedFunction& function) {
      if (!function.definition) function.definition = Find(function.name);
    });
  });
}

void FunctionLibrary::Adopt(Attrs& attrs) {
  Link(attrs);
  ForEachFunction(attrs, [this](const NamedFunction& function) {
    if (function.definition) Add(function.definition);
  });
}

// NOLINTNEXTLINE(misc-no-recursion): decoding bounds how deep attributes nest.
void ForEachFunction(const Attrs& attrs, FunctionRef<void(const NamedFunction&)> visit) {
  for (const auto& [name, value] : attrs) {
    for (const NamedFunction& function : FunctionsOf(value)) {
      visit(function);
      ForEachFunction(function.attrs, visit);
    }
  }
}

Attrs MapAttrs(const Attrs& attrs, FunctionRef<AttrValue(const AttrValue&)> change) {
  const auto inside = [&](NamedFunction& function) {
    function.attrs = MapAttrs(function.attrs, change);
  };
  Attrs result;
  for (const auto& [name, value] : attrs) result.Set(name, change(MapFunctions(value, inside)));
  return result;
}

// A constant may be all of the training data, so it is hashed where it lies.
uint64_t FingerprintOf(FunctionDef function) {
  const auto digest = [](const AttrValue& value) -> AttrValue {
    if (value.kind() != AttrKind::kTensor || value.is_list()) return value;
    const Tensor& tensor = value.AsTensor();
    if (!IsPlain(tensor.dtype())) return value;
    return StrCat(tensor.type(), Fingerprint64({tensor.data<char>(), tensor.bytes()}));
  };
  for (NodeDef& node : function.nodes) node.attrs = MapAttrs(node.attrs, digest);
  return Fingerprint64(EncodeFunctionDef(function));
}

FunctionDef DefineFunction(std::string name, const FunctionParts& parts) {
  FunctionDef function{.name = std::move(name)};
  const std::unordered_set<const Node*> members(parts.nodes.begin(), parts.nodes.end());
  std::unordered_map<Output, std::string, OutputHash> argument_names;
  std::unordered_set<const Node*> argument_nodes;
  for (const auto& [argument, tensor] : parts.arguments) {
    if (!argument_names.emplace(tensor, argument).second)
      throw InvalidArgument("'", tensor.name(), "' is more than one of the function's inputs");
    argument_nodes.insert(tensor.node);
    function.inputs.push_back({argument, BaseType(tensor.dtype())});
  }
  const auto outsider = [](const std::string& what) {
    return InvalidArgument("The function needs '", what,
                           "', which is neither in its body nor one of its inputs");
  };
  const auto spell = [&](Output tensor) {
    if (const auto found = argument_names.find(tensor); found != argument_names.end())
      return found->second;
    if (!members.contains(tensor.node)) throw outsider(tensor.name());
    return BodyName(tensor);
  };

  for (const Node* node : parts.nodes) {
    NodeDef& def = function.nodes.emplace_back(ToNodeDef(*node));
    def.inputs.clear();
    for (const Output& input : node->inputs()) def.inputs.push_back(spell(input));
    for (const Node* input : node->control_inputs()) {
      if (members.contains(input)) {
        def.inputs.push_back("^" + input->name());
      } else if (!argument_nodes.contains(input)) {
        throw outsider(input->name());
      }
    }
    def.attrs.Erase("_class");  // it may name an argument, and a body runs on one device
    function.is_stateful |= node->op().has(Trait::kStateful);
    function.callees.Adopt(def.attrs);
  }
  for (const auto& [result, tensor] : parts.results) {
    function.outputs.push_back({result, BaseType(tensor.dtype())});
    function.results.emplace(result, spell(tensor));
  }
  for (const Node* effect : parts.effects) {
    function.control_results.emplace(effect->name(), effect->name());
  }
  return function;
}

std::shared_ptr<const FunctionDef> MakeFunction(std::string_view name, Graph& body,
                                                std::span<const Output> arguments,
                                                std::span<const Output> results,
                                                std::span<Node* const> effects) {
  const auto named = [&](std::string_view stem, std::span<const Output> tensors) {
    FunctionParts::NamedTensors list;
    for (const Output& tensor : tensors) {
      if (&tensor.node->graph() != &body)
        throw InvalidArgument("'", tensor.name(), "' is not in the function's graph");
      list.emplace_back(body.UniqueName(StrCat(stem, list.size()), false), tensor);
    }
    return list;
  };
  FunctionParts parts{.arguments = named("argument", arguments),
                      .results = named("result", results),
                      .effects = {effects.begin(), effects.end()}};
  std::vector<bool> needed = NeededNodes(body, results, effects);
  for (const Output& argument : arguments) {
    if (!argument.node->op().has(Trait::kMustBeFed))
      throw InvalidArgument("Each argument must be a placeholder: ", argument.name());
    needed[argument.node->id()] = false;
  }
  for (int id = 0; id < body.num_nodes(); ++id) {
    if (needed[id]) parts.nodes.push_back(body.node(id));
  }
  FunctionDef function = DefineFunction("", parts);
  function.name = StrCat(name, '_', FingerprintOf(function));
  return std::make_shared<const FunctionDef>(std::move(function));
}

}  // namespace headrace
