// Parses the notation of op signatures.
#include "graph/op_def.h"

#include <charconv>
#include <utility>

#include "base/status.h"

namespace headrace {
namespace {

using Text = std::string_view;

// The text before and after the first `separator`; without one, all of it comes before.
std::pair<Text, Text> Cut(Text text, Text separator) {
  const size_t at = text.find(separator);
  if (at == Text::npos) return {Trim(text), {}};
  return {Trim(text.substr(0, at)), Trim(text.substr(at + separator.size()))};
}

bool Unwrap(Text& text, Text open, Text close) {
  if (!text.starts_with(open) || !text.ends_with(close)) return false;
  text = Trim(text.substr(open.size(), text.size() - open.size() - close.size()));
  return true;
}

template <typename Parse>
auto ParseItems(Text text, const Parse& parse) {
  std::vector<decltype(parse(text))> items;
  Unwrap(text, "[", "]");
  while (!text.empty()) {
    const auto [item, rest] = Cut(text, ",");
    items.push_back(parse(item));
    text = rest;
  }
  return items;
}

template <typename T>
T ParseNumber(Text text) {
  T number{};
  const char* end = text.data() + text.size();
  if (text.empty() || std::from_chars(&text.front(), end, number).ptr != end) {
    throw Internal("An op's signature has '", text, "' where a number belongs");
  }
  return number;
}

std::string ParseString(Text text) {
  if (!Unwrap(text, "'", "'")) throw Internal("An op's signature has the unquoted string ", text);
  return std::string(text);
}

DType ParseType(Text text) {
  const std::optional<DType> dtype = ParseDType(text);
  if (!dtype) throw Internal("An op's signature has '", text, "' where a dtype belongs");
  return *dtype;
}

AttrKind ParseKind(Text text) {
  for (int i = 0; i <= static_cast<int>(AttrKind::kFunction); ++i) {
    if (AttrKindName(static_cast<AttrKind>(i)) == text) return static_cast<AttrKind>(i);
  }
  throw Internal("An op's signature has '", text, "' where a kind of attribute belongs");
}

// The only tensors that ops have as defaults are colours: "uint8[255, 0, 0]".
Tensor ParseBytes(Text text) {
  if (!Unwrap(text, "uint8[", "]")) throw Internal("An op's signature has the tensor ", text);
  const std::vector<uint8_t> bytes = ParseItems(text, ParseNumber<uint8_t>);
  return Tensor::CopyOf({DType::kUInt8, Shape({std::ssize(bytes)})}, bytes.data());
}

AttrValue ParseDefault(const AttrDef& attr, Text text) {
  if (attr.is_list) {
    if (attr.kind == AttrKind::kInt || text == "[]") return ParseItems(text, ParseNumber<int64_t>);
    if (attr.kind == AttrKind::kFloat) return ParseItems(text, ParseNumber<float>);
    if (attr.kind == AttrKind::kType) return ParseItems(text, ParseType);
    return ParseItems(text, ParseString);
  }
  switch (attr.kind) {
    case AttrKind::kString: return ParseString(text);
    case AttrKind::kInt: return ParseNumber<int64_t>(text);
    case AttrKind::kFloat: return ParseNumber<float>(text);
    case AttrKind::kBool: return text == "true";
    case AttrKind::kType: return ParseType(text);
    case AttrKind::kTensor: return ParseBytes(text);
    default:
      if (text == "unknown") return Shape::Unknown();
      return Shape(Dims(ParseItems(text, ParseNumber<int64_t>)));
  }
}

ArgDef ParseArg(Text spec) {
  auto [name, type] = Cut(spec, ":");
  ArgDef arg;
  arg.name = name;
  arg.is_ref = Unwrap(type, "Ref(", ")");
  if (const auto [count, element] = Cut(type, "*"); !element.empty()) {
    arg.number_attr = count;
    type = element;
  }
  if (const std::optional<DType> dtype = ParseDType(type)) {
    arg.dtype = *dtype;
  } else {
    arg.type_attr = type;
  }
  return arg;
}

}  // namespace

int ArgDef::Count(const Attrs& attrs) const {
  // Far more tensors than any model has, and few enough that a node's tables can be allocated.
  constexpr int64_t kLimit = 1 << 22;
  if (!is_list()) return 1;
  const int64_t count = number_attr.empty() ? std::ssize(attrs.at(type_list_attr).AsTypes())
                                            : attrs.at(number_attr).AsInt();
  if (count < 0 || count > kLimit) {
    throw InvalidArgument("The list '", name, "' cannot have ", count, " tensors");
  }
  return static_cast<int>(count);
}

OpDef& OpDef::Input(std::string_view spec, InputUse use) {
  inputs_.push_back(ParseArg(spec));
  inputs_.back().use = use;
  if (use == InputUse::kUpdateVariable || use == InputUse::kAssignVariable) Is(Trait::kStateful);
  ResolveTypeLists();
  return *this;
}

OpDef& OpDef::Output(std::string_view spec) {
  outputs_.push_back(ParseArg(spec));
  ResolveTypeLists();
  return *this;
}

OpDef& OpDef::Attr(std::string_view spec) {
  const auto [name, rest] = Cut(spec, ":");
  const auto [constrained, fallback] = Cut(rest, " = ");
  auto [type, minimum] = Cut(constrained, ">=");
  AttrDef& attr = attrs_.emplace_back();
  attr.name = name;
  attr.is_list = Unwrap(type, "list(", ")");
  if (!Unwrap(type, "{", "}")) {
    attr.kind = ParseKind(type);
  } else if (type.starts_with('\'')) {
    attr.allowed_strings = ParseItems(type, ParseString);
  } else {
    attr.kind = AttrKind::kType;
    for (const DType dtype : ParseItems(type, ParseType)) {
      attr.allowed_types = attr.allowed_types | DTypeSet{dtype};
    }
  }
  if (!minimum.empty()) attr.minimum = ParseNumber<int64_t>(minimum);
  if (!fallback.empty()) attr.default_value = ParseDefault(attr, fallback);
  ResolveTypeLists();
  return *this;
}

OpDef& OpDef::TypeAttr(std::string_view name, DTypeSet allowed, DType fallback) {
  AttrDef& attr = attrs_.emplace_back();
  attr.name = name;
  attr.kind = AttrKind::kType;
  attr.allowed_types = allowed;
  if (fallback != DType::kInvalid) attr.default_value = fallback;
  return *this;
}

OpDef& OpDef::Is(Trait trait) {
  traits_ |= 1U << static_cast<int>(trait);
  if (trait == Trait::kBlocking) traits_ |= 1U << static_cast<int>(Trait::kStateful);
  return *this;
}

OpDef& OpDef::Infer(ShapeFn function) {
  shape_function_ = function;
  return *this;
}

OpDef& OpDef::Expand(ExpansionFn function) {
  expansion_function_ = function;
  return *this;
}

OpDef& OpDef::Gradient(GradientFn function) {
  gradient_function_ = function;
  return *this;
}

OpDef& OpDef::NotDifferentiable() {
  stops_gradients_ = true;
  return *this;
}

OpDef& OpDef::AlignOperands(OperandShapeFn function) {
  operand_shape_function_ = function;
  return *this;
}

const AttrDef* OpDef::FindAttr(std::string_view name) const {
  for (const AttrDef& attr : attrs_) {
    if (attr.name == name) return &attr;
  }
  return nullptr;
}

// "x: T" turns out to be a list only when T is declared, which may come before or after.
void OpDef::ResolveTypeLists() {
  for (std::vector<ArgDef>* args : {&inputs_, &outputs_}) {
    for (ArgDef& arg : *args) {
      const AttrDef* attr = FindAttr(arg.type_attr);
      if (attr != nullptr && attr->is_list) arg.type_list_attr = std::exchange(arg.type_attr, {});
    }
  }
}

}  // namespace headrace
