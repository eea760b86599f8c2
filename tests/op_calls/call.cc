#include "call.h"

#include <algorithm>

#include "devices/cpu/doubles.h"
#include "graph/builder.h"
#include "graph/import.h"
#include "io/streams.h"
#include "runtime/session.h"

// NOLINTBEGIN(misc-no-recursion): producers nest only a few deep.
namespace headrace {
namespace {

std::string Text(const Tensor& tensor) {
  constexpr int64_t kShown = 12;
  std::string text = StrCat(tensor.type(), '{');
  for (int64_t i = 0; i < std::min(tensor.num_elements(), kShown); ++i) {
    if (tensor.dtype() == DType::kString) {
      text += tensor.data<std::string>()[i].substr(0, kShown);
    } else if (kIndexTypes.contains(tensor.dtype())) {
      text += StrCat(tensor.ToInts()[i]);
    } else if (kRealTypes.contains(tensor.dtype())) {
      text += StrCat(Doubles(tensor.dtype()).Load(tensor.data(), i));
    }
    text += ' ';
  }
  return text + '}';
}

std::string Text(const AttrValue& value) {
  const auto either = [&](const auto& one, const auto& many) {
    return value.is_list() ? StrCat('[', StrJoin((value.*many)(), " "), ']')
                           : StrCat((value.*one)());
  };
  switch (value.kind()) {
    case AttrKind::kString: return either(&AttrValue::AsString, &AttrValue::AsStrings);
    case AttrKind::kInt: return either(&AttrValue::AsInt, &AttrValue::AsInts);
    case AttrKind::kFloat: return either(&AttrValue::AsFloat, &AttrValue::AsFloats);
    case AttrKind::kType: return either(&AttrValue::AsType, &AttrValue::AsTypes);
    case AttrKind::kShape: return either(&AttrValue::AsShape, &AttrValue::AsShapes);
    case AttrKind::kBool: return value.is_list() ? "..." : value.AsBool() ? "true" : "false";
    default: return "...";
  }
}

class CallGraph {
 public:
  Node* Add(const Call& call) {
    std::vector<Output> inputs;
    inputs.reserve(call.inputs.size());
    for (const Call::Input& input : call.inputs) inputs.push_back(Add(input));
    may_wait_ |= call.op->has(Trait::kBlocking);
    return b_.AddNode(call.op->name(), std::move(inputs), call.attrs);
  }

  void Run(Node* node) {
    // A wait for what never comes must end. Without a limit a run takes its quicker path.
    Session session(
        graph_, {.intra_op_threads = 1, .inter_op_threads = 1, .timeout_ms = may_wait_ ? 2 : 0});
    if (!initializers_.empty()) session.Run(*session.Prepare({.targets = initializers_}), {}, {});
    Signature signature{feeds_, {}, {node}};
    for (int i = 0; i < node->num_outputs(); ++i) {
      if (node->output(i).dtype() != DType::kResource) signature.fetches.push_back(node->output(i));
    }
    std::vector<Tensor> results(signature.fetches.size());
    session.Run(*session.Prepare(signature), values_, results);
  }

 private:
  Output Add(const Call::Input& input) {
    if (input.producer) return Add(*input.producer)->output(input.index);
    Attrs attrs = {{"dtype", input.value.dtype()}};
    if (input.is_ref || input.is_resource) {
      attrs.Set("shape", input.is_fed ? Shape::Unknown() : input.value.shape());
      const Output variable = b_.Op(input.is_ref ? "VariableV2" : "VarHandleOp", {}, attrs);
      initializers_.push_back(b_.AddNode(input.is_ref ? "Assign" : "AssignVariableOp",
                                         {variable, b_.Const(input.value)}));
      return variable;
    }
    if (!input.is_fed) return b_.Const(input.value);
    values_.push_back(input.value);
    return feeds_.emplace_back(b_.Op("Placeholder", {}, attrs));
  }

  std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Builder b_{*graph_};
  std::vector<Node*> initializers_;
  std::vector<Output> feeds_;
  std::vector<Tensor> values_;
  bool may_wait_ = false;
};

}  // namespace

void AppendTo(std::string& text, const Call& call) {
  text += call.op->name() + '(';
  for (const Call::Input& input : call.inputs) {
    if (input.producer) {
      AppendTo(text, *input.producer);
    } else {
      text += (input.is_fed ? "fed " : "") + Text(input.value);
    }
    text += ", ";
  }
  for (const auto& [name, value] : call.attrs) text += StrCat(name, '=', Text(value), ' ');
  text += ')';
}

bool Run(const Call& call) {
  try {
    CallGraph graph;
    graph.Run(graph.Add(call));
    return true;
  } catch (const std::exception&) {  // which the C API makes a status
    return false;
  }
}

std::vector<Call> ReadCalls(const std::string& path) {
  std::string bytes;
  InputStream::Open(path, Compression::kGzip).Append(kMaxItemBytes, bytes);
  Graph graph;
  ImportGraphDef(graph, bytes, {});
  std::vector<Call> calls;
  for (int id = 0; id < graph.num_nodes(); ++id) {
    const Node& node = *graph.node(id);
    Call call{&node.op(), node.attrs()};
    for (const Output& input : node.inputs()) {
      if (input.node->type() == "Const")
        call.inputs.push_back({input.node->attr("value").AsTensor()});
    }
    if (call.inputs.size() == node.inputs().size()) calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace headrace
// NOLINTEND(misc-no-recursion)
