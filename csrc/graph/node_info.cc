#include "graph/node_info.h"

#include <algorithm>
#include <utility>

namespace headrace {
namespace {

// The length of the lists that no attribute sizes yet. They share the inputs that are left over.
int OpenListLength(const OpDef& op, const Attrs& attrs, int num_inputs) {
  int open_lists = 0;
  int left = num_inputs;
  for (const ArgDef& arg : op.inputs()) {
    const std::string& sized_by = arg.number_attr.empty() ? arg.type_list_attr : arg.number_attr;
    if (arg.is_list() && attrs.Find(sized_by) == nullptr) {
      ++open_lists;
    } else {
      left -= arg.Count(attrs);
    }
  }
  if (left < 0 || (open_lists == 0 ? left : left % open_lists) != 0) {
    throw InvalidArgument(num_inputs, " inputs do not fit the signature of ", op.name());
  }
  return open_lists == 0 ? 0 : left / open_lists;
}

DType ArgType(const ArgDef& arg, const Attrs& attrs, int position) {
  DType dtype = arg.dtype;
  if (!arg.type_attr.empty()) dtype = attrs.at(arg.type_attr).AsType();
  if (!arg.type_list_attr.empty()) dtype = attrs.at(arg.type_list_attr).AsTypes().at(position);
  return arg.is_ref ? RefType(dtype) : dtype;
}

void MatchInputs(NodeInfo& node, std::span<const DType> types) {
  Attrs& attrs = node.attrs;
  const int open_length = OpenListLength(*node.op, attrs, static_cast<int>(types.size()));
  for (const ArgDef& arg : node.op->inputs()) {
    if (!arg.number_attr.empty() && attrs.Find(arg.number_attr) == nullptr) {
      attrs.Set(arg.number_attr, open_length);
    }
    if (!arg.type_list_attr.empty() && attrs.Find(arg.type_list_attr) == nullptr) {
      std::vector<DType> list(open_length);
      std::ranges::transform(types.first(open_length), list.begin(), BaseType);
      attrs.Set(arg.type_list_attr, std::move(list));
    }
    const int count = arg.Count(attrs);
    for (int i = 0; i < count; ++i) {
      if (!arg.type_attr.empty() && attrs.Find(arg.type_attr) == nullptr) {
        attrs.Set(arg.type_attr, BaseType(types[i]));
      }
      const DType expected = ArgType(arg, attrs, i);
      if ((arg.is_ref ? types[i] : BaseType(types[i])) != expected) {
        throw InvalidArgument("Input '", arg.name, "' passed ", types[i], " expected ", expected);
      }
      node.input_uses.push_back(arg.use);
    }
    types = types.subspan(count);
  }
}

void CheckType(const AttrDef& attr, DType dtype) {
  const DTypeSet allowed = attr.allowed_types.empty() ? kAllTypes : attr.allowed_types;
  if (IsRef(dtype) || !allowed.contains(dtype)) {
    throw InvalidArgument(
        "Value for attr '", attr.name, "' of ", dtype,
        " is not in the list of allowed values: ", StrJoin(allowed.ToVector(), ", "));
  }
}

void CheckAttr(const AttrDef& attr, const AttrValue& value) {
  const bool empty_list = value.is_list() && value.list_size() == 0;
  if (value.is_list() != attr.is_list || (value.kind() != attr.kind && !empty_list)) {
    throw InvalidArgument("Attr '", attr.name, "' must be ", attr.is_list ? "a list of " : "one ",
                          AttrKindName(attr.kind));
  }
  if (attr.minimum) {
    const int64_t size = attr.is_list ? static_cast<int64_t>(value.list_size()) : value.AsInt();
    if (size < *attr.minimum) {
      throw InvalidArgument(attr.is_list ? "Length" : "Value", " for attr '", attr.name, "' of ",
                            size, " must be at least minimum ", *attr.minimum);
    }
  }
  if (attr.kind == AttrKind::kType && attr.is_list) {
    for (const DType dtype : value.AsTypes()) CheckType(attr, dtype);
  } else if (attr.kind == AttrKind::kType) {
    CheckType(attr, value.AsType());
  } else if (!attr.allowed_strings.empty() &&
             std::ranges::count(attr.allowed_strings, value.AsString()) == 0) {
    throw InvalidArgument(
        "Value for attr '", attr.name, "' of \"", value.AsString(),
        "\" is not in the list of allowed values: ", StrJoin(attr.allowed_strings, ", "));
  }
}

void CompleteAttrs(NodeInfo& node) {
  for (const auto& [name, value] : node.attrs) {
    if (!name.starts_with('_') && node.op->FindAttr(name) == nullptr) {
      throw InvalidArgument("NodeDef mentions attr '", name, "' not in op ", node.op->name());
    }
  }
  for (const AttrDef& attr : node.op->attrs()) {
    if (const AttrValue* value = node.attrs.Find(attr.name)) {
      CheckAttr(attr, *value);
    } else if (attr.default_value) {
      node.attrs.Set(attr.name, *attr.default_value);
    } else {
      throw InvalidArgument("NodeDef missing attr '", attr.name, "' from op ", node.op->name());
    }
  }
}

// An error has to fit a screen. Its first lines say what it is, and a traceback's last say where.
std::string Shortened(const std::string& message) {
  constexpr size_t kLinesKept = 8;  // at each end
  std::vector<size_t> breaks;
  for (size_t at = 0; (at = message.find('\n', at)) != std::string::npos; ++at)
    breaks.push_back(at);
  if (breaks.size() <= 2 * kLinesKept) return message;
  return StrCat(message.substr(0, breaks[kLinesKept - 1]), "\n  ... ",
                breaks.size() + 1 - 2 * kLinesKept, " more lines ...",
                message.substr(breaks[breaks.size() - kLinesKept]));
}

}  // namespace

std::shared_ptr<const NodeInfo> MakeNodeInfo(const OpDef& op, std::string name, Attrs attrs,
                                             std::span<const DType> input_types,
                                             std::string origin) {
  auto node = std::make_shared<NodeInfo>(
      NodeInfo{&op, std::move(name), std::move(attrs), std::move(origin)});
  try {
    MatchInputs(*node, input_types);
    CompleteAttrs(*node);
    for (const ArgDef& arg : op.outputs()) {
      const int count = arg.Count(node->attrs);
      for (int i = 0; i < count; ++i) node->output_types.push_back(ArgType(arg, node->attrs, i));
    }
  } catch (const Error& error) {
    throw Blame(error, *node);
  }
  return node;
}

std::vector<DType> DeclaredInputTypes(const OpDef& op, const Attrs& attrs, size_t count) {
  std::vector<DType> types;
  for (const ArgDef& arg : op.inputs()) {
    for (int i = 0; i < arg.Count(attrs) && types.size() <= count; ++i)
      types.push_back(ArgType(arg, attrs, i));
  }
  if (types.size() != count)
    throw InvalidArgument(count, " inputs do not fit the signature of ", op.name());
  return types;
}

Error Blame(const Error& error, const NodeInfo& node, std::span<const Shape> input_shapes) {
  constexpr size_t kShapesShown = 8;
  if (!error.node().empty()) return error;
  std::string message = StrCat(Shortened(error.message()), "\n  in node '", node.name, "' (op: '",
                               node.op->name(), "')");
  if (!input_shapes.empty()) {
    const auto shown = input_shapes.first(std::min(input_shapes.size(), kShapesShown));
    message += StrCat(" with input shapes: ", StrJoin(shown, ", "),
                      shown.size() < input_shapes.size() ? "..." : "");
  }
  if (!node.origin.empty()) message += StrCat("\n  created at ", node.origin);
  return {error.code(), std::move(message), node.name};
}

}  // namespace headrace
