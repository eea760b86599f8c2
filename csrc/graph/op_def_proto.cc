#include "graph/op_def_proto.h"

#include "graph/attr_proto.h"
#include "graph/function.h"

namespace headrace {
namespace {

// clang-format off
namespace op_list { enum Field { kOp = 1 }; }
namespace op_def {
enum Field { kName = 1, kInputArg = 2, kOutputArg = 3, kAttr = 4, kDescription = 6,
             kIsStateful = 17, kControlOutput = 20 };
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

ArgDef DecodeArgDef(std::string_view bytes) {
  ArgDef arg;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case arg_def::kName: arg.name = reader.Bytes(); break;
      case arg_def::kType:
        if (reader.Int() != 0) arg.dtype = DTypeFromEnum(reader.Int());
        break;
      case arg_def::kTypeAttr: arg.type_attr = reader.Bytes(); break;
      case arg_def::kNumberAttr: arg.number_attr = reader.Bytes(); break;
      case arg_def::kTypeListAttr: arg.type_list_attr = reader.Bytes(); break;
      case arg_def::kIsRef: arg.is_ref = reader.Int() != 0; break;
      default: break;
    }
  }
  return arg;
}

void ReadDefault(std::string_view attr, Attrs& defaults, DecodeBudget& budget) {
  std::string_view name;
  std::string_view value;
  for (WireReader reader(attr); reader.Next();) {
    if (reader.field() == attr_def::kName) name = reader.Bytes();
    if (reader.field() == attr_def::kDefault) value = reader.Bytes();
  }
  ReadAttr(EncodeMapEntry(name, value), defaults, budget);
}

WireWriter WriteArgs(std::string_view name, const std::vector<ArgDef>& inputs,
                     const std::vector<ArgDef>& outputs) {
  WireWriter writer;
  writer.Bytes(op_def::kName, name);
  for (const ArgDef& arg : inputs) writer.Bytes(op_def::kInputArg, EncodeArgDef(arg));
  for (const ArgDef& arg : outputs) writer.Bytes(op_def::kOutputArg, EncodeArgDef(arg));
  return writer;
}

}  // namespace

std::string EncodeOpDef(const OpDef& op) {
  WireWriter writer = WriteArgs(op.name(), op.inputs(), op.outputs());
  for (const AttrDef& attr : op.attrs()) writer.Bytes(op_def::kAttr, EncodeAttrDef(attr));
  return writer.Int(op_def::kIsStateful, op.has(Trait::kStateful)).Finish();
}

std::string EncodeOpList(std::span<const OpDef* const> ops) {
  WireWriter writer;
  for (const OpDef* op : ops) writer.Bytes(op_list::kOp, EncodeOpDef(*op));
  return writer.Finish();
}

std::string EncodeSignature(const FunctionDef& function) {
  WireWriter writer = WriteArgs(function.name, function.inputs, function.outputs);
  for (const std::string& attr : function.attr_defs) writer.Bytes(op_def::kAttr, attr);
  if (!function.description.empty()) writer.Bytes(op_def::kDescription, function.description);
  writer.Int(op_def::kIsStateful, function.is_stateful);
  for (const auto& [name, node] : function.control_results) {
    writer.Bytes(op_def::kControlOutput, name);
  }
  return writer.Finish();
}

void DecodeSignature(std::string_view bytes, FunctionDef& function, DecodeBudget& budget) {
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case op_def::kName: function.name = reader.Bytes(); break;
      case op_def::kInputArg: function.inputs.push_back(DecodeArgDef(reader.Bytes())); break;
      case op_def::kOutputArg: function.outputs.push_back(DecodeArgDef(reader.Bytes())); break;
      case op_def::kAttr:
        ReadDefault(function.attr_defs.emplace_back(reader.Bytes()), function.defaults, budget);
        break;
      case op_def::kDescription: function.description = reader.Bytes(); break;
      case op_def::kIsStateful: function.is_stateful = reader.Int() != 0; break;
      default: break;
    }
  }
}

}  // namespace headrace
