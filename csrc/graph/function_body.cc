#include "graph/function_body.h"

#include <algorithm>

#include "graph/inline_functions.h"
#include "graph/op_registry.h"
#include "graph/op_versions.h"

namespace headrace {
namespace {

// The positions of one named output among all of a node's.
struct Stretch {
  int first = 0;
  int count = 0;
};

Stretch FindOutput(const NodeDef& node, const Attrs& attrs, const FunctionLibrary& library,
                   std::string_view name) {
  const auto callee = library.Find(node.op);
  if (!callee && IsFunctionalOp(node.op)) {
    const AttrValue* types = attrs.Find("Tout");
    return {0, static_cast<int>((types != nullptr ? *types : attrs.at("T")).list_size())};
  }
  int first = 0;
  for (const ArgDef& arg :
       callee ? callee->outputs : OpRegistry::Global().at(CurrentOp(node.op)).outputs()) {
    const int count = arg.Count(attrs);
    if (arg.name == name) return {first, count};
    first = static_cast<int>(std::min<int64_t>(int64_t{first} + count, 1 << 30));
  }
  throw InvalidArgument("The op ", node.op, " has no output named '", name, "'");
}

bool IsStateful(const NodeDef& node, const FunctionLibrary& library) {
  if (const auto callee = library.Find(node.op)) return callee->is_stateful;
  const OpDef* op = OpRegistry::Global().Find(node.op);
  return op != nullptr && op->has(Trait::kStateful) && !op->has(Trait::kVariable);
}

}  // namespace

const FunctionDef& DefinitionOf(const NamedFunction& function) {
  if (!function.definition) throw NotFound("The function '", function.name, "' is not defined");
  return *function.definition;
}

Attrs AttrsOf(const NamedFunction& function) {
  Attrs attrs = DefinitionOf(function).defaults;
  for (const auto& [name, value] : function.attrs) attrs.Set(name, value);
  return attrs;
}

void CheckArgumentTypes(const NamedFunction& function, std::span<const Output> arguments) {
  const std::vector<ArgDef>& inputs = DefinitionOf(function).inputs;
  for (size_t i = 0; i < std::min(inputs.size(), arguments.size()) && !inputs[i].is_list(); ++i) {
    const DType given = BaseType(arguments[i].dtype());
    if (inputs[i].dtype == DType::kInvalid || inputs[i].dtype == given) continue;
    throw InvalidArgument("Argument ", i, " of the function '", function.name, "' must be ",
                          inputs[i].dtype, ", but is ", given);
  }
}

FunctionBody::FunctionBody(const NamedFunction& function, const std::vector<std::string>& arguments,
                           FunctionRef<std::string(const std::string&)> claim)
    : definition_(DefinitionOf(function)) {
  const Attrs given = AttrsOf(function);
  size_t taken = 0;
  for (const ArgDef& arg : definition_.inputs) {
    const size_t first = std::exchange(taken, taken + arg.Count(given));
    if (taken > arguments.size()) continue;
    for (size_t i = first; i < taken; ++i) arguments_[arg.name].push_back(arguments[i]);
  }
  if (taken != arguments.size()) {
    throw InvalidArgument("The function '", function.name, "' takes ", taken,
                          " arguments, but is given ", arguments.size());
  }
  const auto fill_in = [&](const AttrValue& value) {
    if (value.kind() != AttrKind::kPlaceholder) return value;
    const AttrValue& filling = given.at(value.AsPlaceholder());
    // Functions that are passed on inside one another could double in size with each call.
    ForEachFunction({{"", filling}}, [&](const NamedFunction& passed) {
      ForEachFunction(passed.attrs, [&](const NamedFunction& /*inner*/) {
        throw Unimplemented("The function '", passed.name, "' is passed on with another inside it");
      });
    });
    return filling;
  };
  for (const NodeDef& node : definition_.nodes) {
    Member member{&node, claim(node.name), MapAttrs(node.attrs, fill_in)};
    member.attrs.Erase("_class");  // it names nodes of the graph that the function was made from
    if (!members_.emplace(node.name, std::move(member)).second) {
      throw InvalidArgument("The function '", function.name, "' has two nodes named ", node.name);
    }
  }
}

const FunctionBody::Member& FunctionBody::Find(const std::string& node) const {
  const auto found = members_.find(node);
  if (found != members_.end()) return found->second;
  throw InvalidArgument("The function '", definition_.name, "' has no node '", node, "'");
}

void FunctionBody::Translate(const std::string& input, std::vector<std::string>& edges) const {
  if (IsControlInput(input)) {
    // An argument is there before the body starts.
    if (!arguments_.contains(input.substr(1))) edges.push_back("^" + Find(input.substr(1)).name);
    return;
  }
  const auto [list, index] = EdgeName::Parse(input);
  const bool is_whole = list == input;
  const auto add = [&](int count, const auto& element) {
    if (!is_whole && index >= count) throw InvalidArgument("There is no tensor '", input, "'");
    for (int i = index; i < (is_whole ? count : index + 1); ++i) edges.push_back(element(i));
  };
  if (const auto argument = arguments_.find(list); argument != arguments_.end()) {
    add(static_cast<int>(argument->second.size()), [&](int i) { return argument->second[i]; });
    return;
  }
  const size_t colon = list.find(':');
  const Member& source = Find(list.substr(0, colon));
  const Stretch stretch =
      FindOutput(*source.written, source.attrs, definition_.callees, list.substr(colon + 1));
  constexpr int kLongestWholeList = 1024;  // or a few bytes could stand for millions of edges
  if (is_whole && stretch.count > kLongestWholeList) {
    throw InvalidArgument("The input '", input, "' stands for too many tensors");
  }
  add(stretch.count, [&](int i) { return StrCat(source.name, ':', stretch.first + i); });
}

std::vector<NodeDef> FunctionBody::Nodes() const {
  std::vector<NodeDef> nodes;
  for (const NodeDef& written : definition_.nodes) {
    const Member& member = Find(written.name);
    NodeDef& node = nodes.emplace_back(member.name, written.op, std::vector<std::string>(),
                                       member.attrs, written.device);
    for (const std::string& input : written.inputs) Translate(input, node.inputs);
  }
  return nodes;
}

const std::string& FunctionBody::ResultOf(const ArgDef& output) const {
  const auto found = definition_.results.find(output.name);
  if (found != definition_.results.end() && !IsControlInput(found->second)) return found->second;
  throw InvalidArgument("The function '", definition_.name, "' does not return ", output.name);
}

std::vector<std::string> FunctionBody::Results() const {
  std::vector<std::string> edges;
  for (const ArgDef& output : definition_.outputs) Translate(ResultOf(output), edges);
  return edges;
}

std::vector<std::string> FunctionBody::ResultSources() const {
  constexpr int kLongestChain = 8;
  std::vector<std::string> edges;
  for (const ArgDef& output : definition_.outputs) {
    std::string source = ResultOf(output);
    for (int i = 0; i < kLongestChain && source.ends_with(":output:0"); ++i) {
      const NodeDef& node = *Find(source.substr(0, source.find(':'))).written;
      if (node.op != "Identity" || node.inputs.empty() || IsControlInput(node.inputs[0])) break;
      source = node.inputs[0];
    }
    Translate(source, edges);
  }
  return edges;
}

std::vector<std::string> FunctionBody::Effects() const {
  std::vector<std::string> edges;
  for (const auto& [output, node] : definition_.control_results) Translate("^" + node, edges);
  // A function from before control results runs all its stateful nodes. But nothing can wait for
  // one that lies in a branch or a loop.
  const auto forks = [](const NodeDef& node) { return node.op.ends_with("Switch"); };
  if (!edges.empty() || std::ranges::any_of(definition_.nodes, forks)) return edges;
  for (const NodeDef& node : definition_.nodes) {
    if (IsStateful(node, definition_.callees)) Translate("^" + node.name, edges);
  }
  return edges;
}

}  // namespace headrace
