#include "graph/node_def.h"

#include <charconv>

#include "graph/attr_proto.h"

namespace headrace {
namespace {

enum Field { kName = 1, kOp = 2, kInput = 3, kDevice = 4, kAttr = 5 };

}  // namespace

EdgeName EdgeName::Parse(std::string_view input) {
  if (IsControlInput(input)) return {std::string(input.substr(1)), kControl};
  const size_t colon = input.rfind(':');
  if (colon != std::string_view::npos) {
    const char* end = input.data() + input.size();
    int index = 0;
    const auto [stop, error] = std::from_chars(&input[colon] + 1, end, index);
    if (error == std::errc() && stop == end && index >= 0) {
      return {std::string(input.substr(0, colon)), index};
    }
  }
  return {std::string(input), 0};
}

void AppendTo(std::string& text, const EdgeName& edge) {
  text += edge.is_control() ? StrCat('^', edge.node) : StrCat(edge.node, ':', edge.index);
}

NodeDef ToNodeDef(const Node& node) {
  NodeDef result{node.name(), node.type(), {}, node.attrs(), node.device()};
  for (const Output& input : node.inputs()) {
    result.inputs.push_back(input.index == 0 ? input.node->name() : input.name());
  }
  for (const Node* input : node.control_inputs()) result.inputs.push_back("^" + input->name());
  return result;
}

std::string EncodeNodeDef(const NodeDef& node) {
  WireWriter writer;
  writer.Bytes(kName, node.name).Bytes(kOp, node.op);
  for (const std::string& input : node.inputs) writer.Bytes(kInput, input);
  if (!node.device.empty()) writer.Bytes(kDevice, node.device);
  WriteAttrs(writer, kAttr, node.attrs);
  return writer.Finish();
}

NodeDef DecodeNodeDef(std::string_view bytes, DecodeBudget& budget) {
  NodeDef node;
  try {
    for (WireReader reader(bytes); reader.Next();) {
      switch (reader.field()) {
        case kName: node.name = reader.Bytes(); break;
        case kOp: node.op = reader.Bytes(); break;
        case kInput: node.inputs.emplace_back(reader.Bytes()); break;
        case kDevice: node.device = reader.Bytes(); break;
        case kAttr: ReadAttr(reader.Bytes(), node.attrs, budget); break;
        default: break;
      }
    }
  } catch (const Error& error) {
    throw Blame(error, node);
  }
  return node;
}

Error Blame(const Error& error, const NodeDef& node) {
  if (!error.node().empty()) return error;
  return {error.code(),
          StrCat(error.message(), "\n  in node '", node.name, "' (op: '", node.op, "')"),
          node.name};
}

}  // namespace headrace
