#include "graph/attr_proto.h"

#include <cstring>
#include <optional>
#include <vector>

#include "base/status.h"

// NOLINTBEGIN(misc-no-recursion): kDeepest bounds it.
namespace headrace {
namespace {

// A ListValue numbers its fields from kS to kTensor as an AttrValue does.
enum Field {
  kList = 1,
  kS = 2,
  kI = 3,
  kF = 4,
  kB = 5,
  kType = 6,
  kShape = 7,
  kTensor = 8,
  kPlaceholder = 9,
  kFunc = 10,
  kListFunc = 9,
};

// clang-format off
namespace named_function { enum Field { kName = 1, kAttr = 2 }; }
namespace map_entry { enum Field { kKey = 1, kValue = 2 }; }
// clang-format on

// A function's attributes may name functions in their turn.
constexpr int kDeepest = 8;
// Attributes are kept in a short list.
constexpr size_t kMostAttrs = 1024;

void ReadAttr(std::string_view entry, Attrs& attrs, DecodeBudget& budget, int depth);

std::string EncodeFunction(const NamedFunction& function) {
  WireWriter writer;
  writer.Bytes(named_function::kName, function.name);
  WriteAttrs(writer, named_function::kAttr, function.attrs);
  return writer.Finish();
}

NamedFunction DecodeFunction(std::string_view bytes, DecodeBudget& budget, int depth) {
  if (depth == kDeepest) throw InvalidArgument("Attributes nest more than ", kDeepest, " deep");
  NamedFunction function;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == named_function::kName) function.name = reader.Bytes();
    if (reader.field() == named_function::kAttr) {
      ReadAttr(reader.Bytes(), function.attrs, budget, depth + 1);
    }
  }
  return function;
}

std::string EncodeList(const AttrValue& list) {
  WireWriter writer;
  if (list.list_size() == 0) return {};
  switch (list.kind()) {
    case AttrKind::kString:
      for (const std::string& text : list.AsStrings()) writer.Bytes(kS, text);
      break;
    case AttrKind::kInt: writer.Ints(kI, list.AsInts()); break;
    case AttrKind::kFloat:
      writer.Bytes(kF, {reinterpret_cast<const char*>(list.AsFloats().data()),
                        list.list_size() * sizeof(float)});
      break;
    case AttrKind::kBool: writer.Ints(kB, list.AsBools()); break;
    case AttrKind::kType: writer.Ints(kType, list.AsTypes()); break;
    case AttrKind::kShape:
      for (const Shape& shape : list.AsShapes()) writer.Bytes(kShape, EncodeShape(shape));
      break;
    case AttrKind::kTensor:
      for (const Tensor& tensor : list.AsTensors()) writer.Bytes(kTensor, EncodeTensor(tensor));
      break;
    case AttrKind::kFunction:
      for (const NamedFunction& f : list.AsFunctions()) writer.Bytes(kListFunc, EncodeFunction(f));
      break;
    case AttrKind::kPlaceholder: break;  // is never a list
  }
  return writer.Finish();
}

AttrValue DecodeList(std::string_view bytes, DecodeBudget& budget, int depth) {
  int kind = 0;
  std::vector<std::string> strings;
  std::vector<int64_t> ints;
  std::string float_bytes;
  std::vector<Shape> shapes;
  std::vector<Tensor> tensors;
  std::vector<NamedFunction> functions;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case kS: strings.emplace_back(reader.Bytes()); break;
      case kI:
      case kB:
      case kType: reader.AppendInts(ints); break;
      case kF: reader.AppendFixed(sizeof(float), float_bytes); break;
      case kShape: shapes.push_back(DecodeShape(reader.Bytes())); break;
      case kTensor: tensors.push_back(DecodeTensor(reader.Bytes(), budget)); break;
      case kListFunc: functions.push_back(DecodeFunction(reader.Bytes(), budget, depth)); break;
      default: continue;
    }
    if (kind != 0 && kind != reader.field()) throw InvalidArgument("A list mixes kinds of value");
    kind = reader.field();
  }
  switch (kind) {
    case kS: return strings;
    case kB: return std::vector<bool>(ints.begin(), ints.end());
    case kShape: return shapes;
    case kTensor: return tensors;
    case kListFunc: return functions;
    case kF: {
      std::vector<float> floats(float_bytes.size() / sizeof(float));
      float_bytes.copy(reinterpret_cast<char*>(floats.data()), float_bytes.size());
      return floats;
    }
    case kType: {
      std::vector<DType> dtypes;
      dtypes.reserve(ints.size());
      for (const int64_t number : ints) dtypes.push_back(DTypeFromEnum(number));
      return dtypes;
    }
    default: return ints;
  }
}

// Nothing if the message has no value.
std::optional<AttrValue> Decode(std::string_view bytes, DecodeBudget& budget, int depth) {
  std::optional<AttrValue> value;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case kList: value = DecodeList(reader.Bytes(), budget, depth); break;
      case kS: value = std::string(reader.Bytes()); break;
      case kI: value = reader.Int(); break;
      case kF: value = reader.Float(); break;
      case kB: value = reader.Int() != 0; break;
      case kType: value = DTypeFromEnum(reader.Int()); break;
      case kShape: value = DecodeShape(reader.Bytes()); break;
      case kTensor: value = DecodeTensor(reader.Bytes(), budget); break;
      case kPlaceholder: value = AttrValue::Placeholder(std::string(reader.Bytes())); break;
      case kFunc: value = DecodeFunction(reader.Bytes(), budget, depth); break;
      default: break;
    }
  }
  return value;
}

void ReadAttr(std::string_view entry, Attrs& attrs, DecodeBudget& budget, int depth) {
  if (attrs.size() == kMostAttrs) throw InvalidArgument("There are over ", kMostAttrs, " attrs");
  const auto [name, bytes] = ReadMapEntry(entry);
  // Merely reading `node.attr[name]` in Python leaves an entry without a value.
  if (std::optional<AttrValue> value = Decode(bytes, budget, depth)) {
    attrs.Set(name, *std::move(value));
  }
}

}  // namespace

std::string EncodeAttrValue(const AttrValue& value) {
  WireWriter writer;
  if (value.is_list()) return writer.Bytes(kList, EncodeList(value)).Finish();
  switch (value.kind()) {
    case AttrKind::kString: writer.Bytes(kS, value.AsString()); break;
    case AttrKind::kInt: writer.Int(kI, value.AsInt()); break;
    case AttrKind::kFloat: writer.Float(kF, value.AsFloat()); break;
    case AttrKind::kBool: writer.Int(kB, value.AsBool()); break;
    case AttrKind::kType: writer.Int(kType, static_cast<int>(value.AsType())); break;
    case AttrKind::kShape: writer.Bytes(kShape, EncodeShape(value.AsShape())); break;
    case AttrKind::kTensor: writer.Bytes(kTensor, EncodeTensor(value.AsTensor())); break;
    case AttrKind::kPlaceholder: writer.Bytes(kPlaceholder, value.AsPlaceholder()); break;
    case AttrKind::kFunction: writer.Bytes(kFunc, EncodeFunction(value.AsFunction())); break;
  }
  return writer.Finish();
}

AttrValue DecodeAttrValue(std::string_view bytes) {
  DecodeBudget budget;
  return DecodeAttrValue(bytes, budget);
}

AttrValue DecodeAttrValue(std::string_view bytes, DecodeBudget& budget) {
  std::optional<AttrValue> value = Decode(bytes, budget, 0);
  if (!value) throw InvalidArgument("An AttrValue has no value");
  return *std::move(value);
}

std::string EncodeMapEntry(std::string_view key, std::string_view value) {
  return WireWriter().Bytes(map_entry::kKey, key).Bytes(map_entry::kValue, value).Finish();
}

std::pair<std::string_view, std::string_view> ReadMapEntry(std::string_view entry) {
  std::pair<std::string_view, std::string_view> result;
  for (WireReader reader(entry); reader.Next();) {
    if (reader.field() == map_entry::kKey) result.first = reader.Bytes();
    if (reader.field() == map_entry::kValue) result.second = reader.Bytes();
  }
  return result;
}

void WriteAttrs(WireWriter& writer, int field, const Attrs& attrs) {
  for (const auto& [name, value] : attrs) {
    writer.Bytes(field, EncodeMapEntry(name, EncodeAttrValue(value)));
  }
}

void ReadAttr(std::string_view entry, Attrs& attrs, DecodeBudget& budget) {
  ReadAttr(entry, attrs, budget, 0);
}

}  // namespace headrace
// NOLINTEND(misc-no-recursion)
