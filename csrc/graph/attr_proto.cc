#include "graph/attr_proto.h"

#include <cstring>
#include <optional>
#include <vector>

#include "base/status.h"
#include "base/wire.h"
#include "graph/tensor_proto.h"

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

Error NoFunctions() {
  return Unimplemented("Attributes that refer to functions are not supported");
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
  }
  return writer.Finish();
}

AttrValue DecodeList(std::string_view bytes) {
  int kind = 0;
  std::vector<std::string> strings;
  std::vector<int64_t> ints;
  std::string float_bytes;
  std::vector<Shape> shapes;
  std::vector<Tensor> tensors;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case kS: strings.emplace_back(reader.Bytes()); break;
      case kI:
      case kB:
      case kType: reader.AppendInts(ints); break;
      case kF: reader.AppendFixed(sizeof(float), float_bytes); break;
      case kShape: shapes.push_back(DecodeShape(reader.Bytes())); break;
      case kTensor: tensors.push_back(DecodeTensor(reader.Bytes())); break;
      case kListFunc: throw NoFunctions();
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
  }
  return writer.Finish();
}

AttrValue DecodeAttrValue(std::string_view bytes) {
  std::optional<AttrValue> value;
  for (WireReader reader(bytes); reader.Next();) {
    switch (reader.field()) {
      case kList: value = DecodeList(reader.Bytes()); break;
      case kS: value = std::string(reader.Bytes()); break;
      case kI: value = reader.Int(); break;
      case kF: value = reader.Float(); break;
      case kB: value = reader.Int() != 0; break;
      case kType: value = DTypeFromEnum(reader.Int()); break;
      case kShape: value = DecodeShape(reader.Bytes()); break;
      case kTensor: value = DecodeTensor(reader.Bytes()); break;
      case kPlaceholder:
      case kFunc: throw NoFunctions();
      default: break;
    }
  }
  if (!value) throw InvalidArgument("An AttrValue has no value");
  return *std::move(value);
}

}  // namespace headrace
