#include "graph/graph_def.h"

#include <limits>
#include <vector>

#include "base/wire.h"
#include "graph/attr_proto.h"

namespace headrace {
namespace {

// TensorFlow 1.15's, whose ops these are.
constexpr int kProducerVersion = 134;

// clang-format off
namespace graph_def { enum Field { kNode = 1, kVersions = 4 }; }
namespace version_def { enum Field { kProducer = 1 }; }
namespace node_def { enum Field { kName = 1, kOp = 2, kInput = 3, kDevice = 4, kAttr = 5 }; }
namespace map_entry { enum Field { kKey = 1, kValue = 2 }; }
namespace op_list { enum Field { kOp = 1 }; }
namespace op_def {
enum Field { kName = 1, kInputArg = 2, kOutputArg = 3, kAttr = 4, kIsStateful = 17 };
}
namespace arg_def {
enum Field { kName = 1, kType = 3, kTypeAttr = 4, kNumberAttr = 5, kTypeListAttr = 6, kIsRef = 16 };
}
namespace attr_def {
enum Field { kName = 1, kType = 2, kDefault = 3, kHasMinimum = 5, kMinimum = 6, kAllowed = 7 };
}
// clang-format on

std::string EncodeArgDef(const ArgDef& arg) {
  return WireWriter()
      .Bytes(arg_def::kName, arg.name)
      .Int(arg_def::kType, static_cast<int>(arg.dtype))
      .Bytes(arg_def::kTypeAttr, arg.type_attr)
      .Bytes(arg_def::kNumberAttr, arg.number_attr)
      .Bytes(arg_def::kTypeListAttr, arg.type_list_attr)
      .Int(arg_def::kIsRef, arg.is_ref)
      .Finish();
}

std::string EncodeAttrDef(const AttrDef& attr) {
  const std::string_view kind = AttrKindName(attr.kind);
  WireWriter writer;
  writer.Bytes(attr_def::kName, attr.name);
  writer.Bytes(attr_def::kType, attr.is_list ? StrCat("list(", kind, ")") : StrCat(kind));
  if (attr.default_value) writer.Bytes(attr_def::kDefault, EncodeAttrValue(*attr.default_value));
  if (attr.minimum) writer.Int(attr_def::kHasMinimum, true).Int(attr_def::kMinimum, *attr.minimum);
  if (!attr.allowed_types.empty()) {
    writer.Bytes(attr_def::kAllowed, EncodeAttrValue(attr.allowed_types.ToVector()));
  } else if (!attr.allowed_strings.empty()) {
    writer.Bytes(attr_def::kAllowed, EncodeAttrValue(attr.allowed_strings));
  }
  return writer.Finish();
}

}  // namespace

std::string EncodeNodeDef(const NodeInfo& node, std::span<const std::string> inputs,
                          std::string_view device) {
  WireWriter writer;
  writer.Bytes(node_def::kName, node.name).Bytes(node_def::kOp, node.op->name());
  for (const std::string& input : inputs) writer.Bytes(node_def::kInput, input);
  if (!device.empty()) writer.Bytes(node_def::kDevice, device);
  for (const auto& [name, value] : node.attrs) {
    WireWriter entry;
    entry.Bytes(map_entry::kKey, name).Bytes(map_entry::kValue, EncodeAttrValue(value));
    writer.Bytes(node_def::kAttr, entry.Finish());
  }
  return writer.Finish();
}

std::string EncodeNodeDef(const Node& node) {
  std::vector<std::string> inputs;
  for (const Output& input : node.inputs()) {
    inputs.push_back(input.index == 0 ? input.node->name() : input.name());
  }
  for (const Node* input : node.control_inputs()) inputs.push_back("^" + input->name());
  return EncodeNodeDef(*node.info(), inputs, node.device());
}

std::string EncodeGraphDef(std::span<const std::string> node_defs) {
  WireWriter writer;
  for (const std::string& node : node_defs) writer.Bytes(graph_def::kNode, node);
  std::string bytes = writer.Bytes(graph_def::kVersions, EncodeVersionDef()).Finish();
  if (bytes.size() > std::numeric_limits<int32_t>::max()) {
    throw InvalidArgument("A GraphDef cannot be larger than 2 GB, but needs ", bytes.size(),
                          " bytes");
  }
  return bytes;
}

std::string EncodeGraphDef(Graph& graph) {
  std::vector<std::string> nodes;
  nodes.reserve(graph.num_nodes());
  for (int id = 0; id < graph.num_nodes(); ++id) nodes.push_back(EncodeNodeDef(*graph.node(id)));
  return EncodeGraphDef(nodes);
}

std::string EncodeVersionDef() {
  return WireWriter().Int(version_def::kProducer, kProducerVersion).Finish();
}

std::string EncodeOpDef(const OpDef& op) {
  WireWriter writer;
  writer.Bytes(op_def::kName, op.name());
  for (const ArgDef& arg : op.inputs()) writer.Bytes(op_def::kInputArg, EncodeArgDef(arg));
  for (const ArgDef& arg : op.outputs()) writer.Bytes(op_def::kOutputArg, EncodeArgDef(arg));
  for (const AttrDef& attr : op.attrs()) writer.Bytes(op_def::kAttr, EncodeAttrDef(attr));
  return writer.Int(op_def::kIsStateful, op.has(Trait::kStateful)).Finish();
}

std::string EncodeOpList(std::span<const OpDef* const> ops) {
  WireWriter writer;
  for (const OpDef* op : ops) writer.Bytes(op_list::kOp, EncodeOpDef(*op));
  return writer.Finish();
}

}  // namespace headrace
