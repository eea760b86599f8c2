#include "graph/import.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "graph/circular_waits.h"
#include "graph/function_body.h"
#include "graph/inline_functions.h"
#include "graph/op_registry.h"
#include "graph/op_versions.h"
#include "graph/recover_contexts.h"

namespace headrace {
namespace {

// Finds the ops that are missing, in the nodes and in the functions that they refer to.
// NOLINTBEGIN(misc-no-recursion): kMaxFunctionDepth bounds it.
class OpCheck {
 public:
  void Visit(const std::vector<NodeDef>& nodes, const FunctionLibrary& library) {
    const auto visit_callee = [&](const std::string& name) {
      const auto callee = library.Find(name);
      if (callee && visited_.insert(name).second) Visit(callee->nodes, callee->callees);
      return callee != nullptr;
    };
    for (const NodeDef& node : nodes) {
      ForEachFunction(node.attrs, [&](const NamedFunction& named) { visit_callee(named.name); });
      if (!visit_callee(node.op) && !IsKnown(node.op)) missing_.insert(node.op);
    }
  }

  void ThrowIfAnyIsMissing() const {
    if (missing_.empty()) return;
    throw NotFound("Op type not registered '", StrJoin(missing_, "', '"),
                   "': headrace cannot run this graph without ",
                   missing_.size() == 1 ? "it" : "them");
  }

 private:
  // Those that start with an underscore are the compiler's own, and trust their inputs.
  static bool IsKnown(const std::string& op) {
    return !op.starts_with('_') &&
           (OpRegistry::Global().Find(CurrentOp(op)) != nullptr || IsFunctionalOp(op));
  }

  std::unordered_set<std::string> visited_;
  std::set<std::string> missing_;
};
// NOLINTEND(misc-no-recursion)

// The names of the graph's nodes, and of the scopes that they lie in.
std::unordered_set<std::string_view> NamesIn(Graph& graph) {
  std::unordered_set<std::string_view> names;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    std::string_view name = graph.node(id)->name();
    while (names.insert(name).second) name = name.substr(0, name.rfind('/'));
  }
  return names;
}

std::string WithFreeSuffix(const std::string& name,
                           FunctionRef<bool(const std::string&)> is_taken) {
  std::string free = name;
  for (int suffix = 1; is_taken(free); ++suffix) free = StrCat(name, '_', suffix);
  return free;
}

// Adds plain nodes of the current op versions.
class Importer {
 public:
  Importer(Graph& graph, std::vector<NodeDef> nodes, ImportOptions options)
      : graph_(graph), options_(std::move(options)) {
    entries_.reserve(nodes.size());
    for (NodeDef& node : nodes) {
      if (!positions_.emplace(node.name, entries_.size()).second) {
        throw InvalidArgument("Node '", node.name, "' is not unique");
      }
      entries_.push_back({std::move(node)});
    }
  }

  ImportResults Run() {
    if (options_.extends) MapEarlierNodes();
    ChooseNames();
    for (Entry& entry : entries_) ParseInputs(entry);
    const std::vector<size_t> order = Order();
    EnterContext();
    ImportResults results;
    graph_.AddAllOrNothing([&] {
      const int first = graph_.num_nodes();
      for (const size_t position : order) Add(entries_[position]);
      for (const auto& [use, edge] : back_edges_) graph_.ReplaceInput(use, OutputOf(edge));
      if (!options_.extends) RecoverContexts(graph_, first, options_.context);
      results = Results();
    });
    return results;
  }

 private:
  struct Entry {
    NodeDef def;
    std::string name;  // in the graph
    std::vector<EdgeName> inputs;
    Node* node = nullptr;
  };

  const Entry* Find(const std::string& name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &entries_[found->second];
  }

  void MapEarlierNodes() {
    for (const Entry& entry : entries_) {
      for (const std::string& input : entry.def.inputs) {
        const EdgeName edge = EdgeName::Parse(input);
        if (Node* node = graph_.FindNode(edge.node))
          options_.input_map[edge] = edge.is_control() ? Output{node} : node->output(edge.index);
      }
    }
  }

  void ChooseNames() {
    const std::unordered_set<std::string_view> existing = NamesIn(graph_);
    std::string& prefix = options_.prefix;
    if (!prefix.empty() && existing.contains({prefix.data(), prefix.size() - 1})) {
      prefix.pop_back();
      if (options_.uniquify_prefix) {
        prefix = WithFreeSuffix(prefix, [&](const auto& name) { return existing.contains(name); });
      } else if (!options_.uniquify_names) {
        throw InvalidArgument("The prefix '", prefix, "' is the name of a node or of a scope");
      }
      prefix += '/';
    }
    for (Entry& entry : entries_) {
      entry.name = prefix + entry.def.name;
      if (!options_.uniquify_names || !existing.contains(entry.name)) continue;
      entry.name = WithFreeSuffix(entry.name, [&](const std::string& name) {
        return existing.contains(name) || Find(name.substr(prefix.size())) != nullptr;
      });
    }
    for (const std::unique_ptr<ControlContext>& context : graph_.contexts()) {
      if (const WhileContext* loop = LoopOf(context.get())) frames_.insert(loop->frame_name());
    }
  }

  void ParseInputs(Entry& entry) const {
    for (const std::string& input : entry.def.inputs) {
      const EdgeName edge = EdgeName::Parse(input);
      if (!options_.input_map.contains(edge) && Find(edge.node) == nullptr) {
        throw InvalidArgument("Node '", entry.def.name, "': Unknown input node '", input, "'");
      }
      if (!edge.is_control() && !entry.inputs.empty() && entry.inputs.back().is_control()) {
        throw InvalidArgument("Node '", entry.def.name,
                              "': Control dependencies must come after regular dependencies");
      }
      entry.inputs.push_back(edge);
    }
  }

  bool IsBackEdge(const Entry& entry, const EdgeName& edge) const {
    return entry.def.op.ends_with("Merge") && !edge.is_control() &&
           !options_.input_map.contains(edge) && Find(edge.node)->def.op.ends_with("NextIteration");
  }

  // Each node after its inputs, and otherwise as they were written.
  std::vector<size_t> Order() const {
    std::vector<int> inputs_left(entries_.size());
    std::vector<std::vector<size_t>> consumers(entries_.size());
    std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
    for (size_t i = 0; i < entries_.size(); ++i) {
      for (const EdgeName& edge : entries_[i].inputs) {
        if (options_.input_map.contains(edge) || IsBackEdge(entries_[i], edge)) continue;
        consumers[positions_.at(edge.node)].push_back(i);
        ++inputs_left[i];
      }
      if (inputs_left[i] == 0) ready.push(i);
    }
    std::vector<size_t> order;
    while (!ready.empty()) {
      order.push_back(ready.top());
      ready.pop();
      for (const size_t consumer : consumers[order.back()]) {
        if (--inputs_left[consumer] == 0) ready.push(consumer);
      }
    }
    for (size_t i = 0; i < entries_.size(); ++i) {
      if (inputs_left[i] == 0) continue;
      throw InvalidArgument("The graph has a cycle through or before '", entries_[i].def.name, "'");
    }
    return order;
  }

  // A branch or a loop brings in what the nodes take from outside, which lets them be added as they
  // are written. It keeps those nodes even if the import fails.
  void EnterContext() {
    if (options_.context == nullptr) return;
    const Builder inside(graph_, {.prefix = options_.prefix,
                                  .origin = options_.origin,
                                  .control_inputs = options_.control_inputs,
                                  .context = options_.context});
    for (auto& [edge, value] : options_.input_map) {
      value = edge.is_control()
                  ? Output{inside.After({value.node}).AddNode("NoOp", {}, {}, "mapped")}
                  : inside.Op(FormFor("Identity", value), {value}, {}, "mapped");
    }
    options_.control_inputs = {inside.AddNode("NoOp", {}, {}, "start")};
  }

  Output OutputOf(const EdgeName& edge) const {
    const auto mapped = options_.input_map.find(edge);
    if (mapped != options_.input_map.end()) return mapped->second;
    Node* node = Find(edge.node)->node;
    if (edge.is_control()) return {node};
    if (edge.index < node->num_outputs()) return node->output(edge.index);
    throw InvalidArgument("There is no tensor '", edge, "': the node has ", node->num_outputs(),
                          " outputs");
  }

  void Add(Entry& entry) {
    try {
      entry.node = graph_.AddNode(Describe(entry));
      options_.budget.Spend(entry.node->num_outputs(), 2 * sizeof(ValueFacts));
      for (int i = 0; i < std::ssize(entry.inputs); ++i) {
        const EdgeName& edge = entry.inputs[i];
        if (IsBackEdge(entry, edge)) back_edges_.emplace_back(Use{entry.node, i}, edge);
      }
      if (const AttrValue* shapes = entry.def.attrs.Find("_output_shapes")) {
        DeclareShapes(*entry.node, shapes->AsShapes());
      }
    } catch (const Error& error) {
      throw Blame(error, entry.def);
    }
  }

  NodeSpec Describe(const Entry& entry) {
    const NodeDef& def = entry.def;
    NodeSpec spec{.op = def.op,
                  .name = entry.name,
                  .attrs = def.attrs,
                  .device = def.device.empty() ? options_.default_device : def.device,
                  .origin = options_.origin,
                  .verbatim = true};
    bool follows_another = false;
    for (const EdgeName& edge : entry.inputs) {
      if (edge.is_control()) {
        spec.control_inputs.push_back(OutputOf(edge).node);
      } else if (!IsBackEdge(entry, edge)) {
        spec.inputs.push_back(OutputOf(edge));
      } else {
        spec.inputs.emplace_back();
      }
      follows_another |= !options_.input_map.contains(edge);
    }
    // The input that starts a loop stands in for the back edge.
    const auto start = std::ranges::find_if(spec.inputs, &Output::node);
    if (start != spec.inputs.end()) std::ranges::replace(spec.inputs, Output(), Output(*start));
    if (!follows_another) {
      spec.control_inputs.insert(spec.control_inputs.end(), options_.control_inputs.begin(),
                                 options_.control_inputs.end());
    }
    FitToInputs(spec);
    if (!options_.extends) Rename(spec.attrs);
    spec.attrs.Erase("_output_shapes");
    return spec;
  }

  // Updates the attributes that hold names.
  void Rename(Attrs& attrs) {
    constexpr std::string_view kMark = "loc:@";
    if (const AttrValue* written = attrs.Find("_class")) {
      std::vector<std::string> groups;
      for (const std::string& group : written->AsStrings()) {
        // Tools that prune a graph leave behind the names of nodes that are gone.
        const Entry* other = group.starts_with(kMark) ? Find(group.substr(kMark.size())) : nullptr;
        if (other != nullptr) groups.push_back(StrCat(kMark, other->name));
      }
      attrs.Erase("_class");
      if (!groups.empty()) attrs.Set("_class", std::move(groups));
    }
    if (const AttrValue* frame = attrs.Find("frame_name")) {
      const auto [chosen, is_new] = frame_names_.try_emplace(frame->AsString());
      if (is_new) {
        chosen->second = WithFreeSuffix(options_.prefix + chosen->first,
                                        [&](const auto& name) { return frames_.contains(name); });
        frames_.insert(chosen->second);
        graph_.UniqueName(chosen->second);  // a later loop must not take the name
      }
      attrs.Set("frame_name", chosen->second);
    }
  }

  void DeclareShapes(Node& node, const std::vector<Shape>& shapes) {
    for (int i = 0; i < std::min<int64_t>(node.num_outputs(), std::ssize(shapes)); ++i) {
      const Output output = node.output(i);
      // Versions of TensorFlow disagree on the shapes of handles.
      const DType dtype = output.dtype();
      const bool is_handle = IsRef(dtype) || dtype == DType::kResource || dtype == DType::kVariant;
      if (output.shape().IsCompatibleWith(shapes[i])) {
        graph_.RefineShape(output, shapes[i]);
      } else if (!is_handle && !HasDisputedShapes(node.type())) {
        throw InvalidArgument("The _output_shapes attribute is inconsistent for output ", i,
                              ": it says ", shapes[i], ", but the shape is ", output.shape());
      }
    }
  }

  ImportResults Results() const {
    const auto exists = [this](const EdgeName& edge) {
      const Entry* entry = Find(edge.node);
      return entry != nullptr && edge.index < entry->node->num_outputs();
    };
    ImportResults results;
    for (const EdgeName& edge : options_.return_outputs) {
      if (!exists(edge) && !options_.input_map.contains(edge)) {
        throw InvalidArgument("Requested return tensor '", edge, "' not found in graph def");
      }
      results.outputs.push_back(OutputOf(edge));
    }
    for (const std::string& name : options_.return_nodes) {
      if (Find(name) == nullptr) {
        throw InvalidArgument("Requested return node '", name, "' not found in graph def");
      }
      results.nodes.push_back(Find(name)->node);
    }
    std::set<EdgeName> used;
    for (const Entry& entry : entries_) {
      for (const EdgeName& edge : entry.inputs) {
        if (options_.input_map.contains(edge)) used.insert(edge);
      }
    }
    for (const auto& [edge, value] : options_.input_map) {
      if (exists(edge) || used.contains(edge)) continue;
      if (options_.refuses_unknown_inputs) {
        throw InvalidArgument("Attempted to map inputs that were not found in graph_def: ", edge);
      }
      results.unknown_inputs.push_back(edge);
    }
    return results;
  }

  Graph& graph_;
  ImportOptions options_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> positions_;
  std::vector<std::pair<Use, EdgeName>> back_edges_;
  std::unordered_set<std::string> frames_;                    // the graph's loops
  std::unordered_map<std::string, std::string> frame_names_;  // by the name that was written
};

}  // namespace

ImportResults ImportGraphDef(Graph& graph, std::string_view graph_def, ImportOptions options) {
  GraphDef written = DecodeGraphDef(graph_def, options.budget);
  return ImportGraphDef(graph, std::move(written), std::move(options));
}

void CheckOpsAreKnown(const std::vector<NodeDef>& nodes, const FunctionLibrary& library) {
  OpCheck check;
  check.Visit(nodes, library);
  check.ThrowIfAnyIsMissing();
}

ImportResults ImportGraphDef(Graph& graph, GraphDef written, ImportOptions options) {
  CheckOpsAreKnown(written.nodes, written.library);
  Inliner inliner(options.budget);
  inliner.AddGraph(std::move(written.nodes), written.library);
  std::vector<NodeDef> nodes = inliner.Finish();
  UpdateOpVersions(nodes, written.producer);
  RemoveCircularWaits(nodes);
  return Importer(graph, std::move(nodes), std::move(options)).Run();
}

Instance Instantiate(const Builder& b, const NamedFunction& function,
                     std::span<const Output> arguments) {
  CheckArgumentTypes(function, arguments);
  const NodeScope& scope = b.scope();
  ImportOptions options{.prefix = b.Scoped("call").scope().prefix,
                        .uniquify_names = true,
                        .default_device = scope.device,
                        .origin = scope.origin,
                        .control_inputs = scope.control_inputs,
                        .context = scope.context};
  Inliner::Edges names;
  for (const Output& argument : arguments) {
    names.push_back(StrCat("argument", names.size()));
    options.input_map.emplace(EdgeName{names.back()}, argument);
  }
  Inliner inliner(options.budget);
  Inliner::Body body = inliner.AddBody(function, "body", std::move(names), "");
  std::vector<NodeDef> nodes = inliner.Finish(&body.results);
  UpdateOpVersions(nodes, kProducerVersion);
  for (const std::string& result : body.results) {
    options.return_outputs.push_back(EdgeName::Parse(result));
  }
  for (const std::string& effect : body.effects) options.return_nodes.push_back(effect.substr(1));
  ImportResults results = Importer(b.graph(), std::move(nodes), std::move(options)).Run();
  return {std::move(results.outputs), std::move(results.nodes)};
}

}  // namespace headrace
