#include "graph/tensor_proto.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/status.h"
#include "base/wire.h"

namespace headrace {
namespace {

namespace shape_proto {
enum Field { kDim = 2, kUnknownRank = 3 };
enum DimField { kSize = 1 };
}  // namespace shape_proto

enum TensorField {
  kDType = 1,
  kTensorShape = 2,
  kTensorContent = 4,
  kFloatVal = 5,
  kDoubleVal = 6,
  kIntVal = 7,
  kStringVal = 8,
  kSComplexVal = 9,
  kInt64Val = 10,
  kBoolVal = 11,
  kDComplexVal = 12,
  kHalfVal = 13,
  kUInt32Val = 16,
  kUInt64Val = 17,
};

// Constants of these types list their elements, as TensorFlow's do. The others do so only when
// they have just one, and else use tensor_content.
constexpr DTypeSet kListedTypes =
    kComplexTypes |
    DTypeSet{DType::kFloat16, DType::kBFloat16, DType::kBool, DType::kUInt16, DType::kString};
constexpr DTypeSet kSignExtendedTypes =
    kSignedTypes | DTypeSet{DType::kQInt8, DType::kQInt16, DType::kQInt32};

// The repeated field that lists the elements of a dtype.
struct ElementField {
  TensorField number;
  size_t fixed_size = 0;  // of its numbers; 0 if they are varints
};

ElementField FieldOf(DType dtype) {
  switch (dtype) {
    case DType::kFloat32: return {kFloatVal, sizeof(float)};
    case DType::kFloat64: return {kDoubleVal, sizeof(double)};
    case DType::kComplex64: return {kSComplexVal, sizeof(float)};
    case DType::kComplex128: return {kDComplexVal, sizeof(double)};
    case DType::kFloat16:
    case DType::kBFloat16: return {kHalfVal};
    case DType::kInt64: return {kInt64Val};
    case DType::kUInt32: return {kUInt32Val};
    case DType::kUInt64: return {kUInt64Val};
    case DType::kBool: return {kBoolVal};
    case DType::kString: return {kStringVal};
    default:
      if (IsRef(dtype) || !IsPlain(dtype)) {
        throw InvalidArgument("A tensor of ", dtype, " has no serialized form");
      }
      return {kIntVal};
  }
}

std::vector<int64_t> WidenElements(const Tensor& tensor) {
  const size_t size = SizeOf(tensor.dtype());
  const size_t spare_bits = kSignExtendedTypes.contains(tensor.dtype()) ? 64 - 8 * size : 0;
  std::vector<int64_t> values(tensor.num_elements());
  for (size_t i = 0; i < values.size(); ++i) {
    std::memcpy(&values[i], tensor.data<char>() + i * size, size);
    values[i] = values[i] << spare_bits >> spare_bits;
  }
  return values;
}

void ListElements(const Tensor& tensor, WireWriter& writer) {
  const ElementField field = FieldOf(tensor.dtype());
  if (tensor.dtype() == DType::kString) {
    for (int64_t i = 0; i < tensor.num_elements(); ++i) {
      writer.Bytes(kStringVal, tensor.data<std::string>()[i]);
    }
  } else if (field.fixed_size > 0) {
    writer.Bytes(field.number, {tensor.data<char>(), tensor.bytes()});
  } else {
    writer.Ints(field.number, WidenElements(tensor));
  }
}

// The elements that a message lists, as they lie in memory.
std::string ListedBytes(std::string_view message, DType dtype) {
  const ElementField field = FieldOf(dtype);
  std::string bytes;
  std::vector<int64_t> values;
  for (WireReader reader(message); reader.Next();) {
    if (reader.field() != field.number) continue;
    if (field.fixed_size > 0) {
      reader.AppendFixed(field.fixed_size, bytes);
    } else {
      reader.AppendInts(values);
    }
  }
  for (const int64_t& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), SizeOf(dtype));
  }
  return bytes;
}

Error WrongCount(const TensorType& type) {
  return InvalidArgument("The values of a TensorProto do not fit its type, ", type);
}

// A list may stop early: its last element then repeats, and an empty one stands for zeros.
Tensor DecodeNumbers(const TensorType& type, std::string_view message, std::string_view content,
                     DecodeBudget& budget) {
  if (!content.empty() && content.size() != type.bytes()) throw WrongCount(type);
  const std::string listed = content.empty() ? ListedBytes(message, type.dtype) : "";
  const std::string_view given = content.empty() ? listed : content;
  const size_t size = SizeOf(type.dtype);
  const size_t total = type.bytes();
  if (given.size() > total || given.size() % size != 0) throw WrongCount(type);
  budget.Spend(total - given.size(), 1);

  Tensor tensor(type);
  char* bytes = tensor.data<char>();
  given.copy(bytes, given.size());
  if (given.empty()) std::fill_n(bytes, total, '\0');
  for (size_t i = given.size(); i < total && !given.empty(); ++i) bytes[i] = bytes[i - size];
  if (type.dtype == DType::kBool) {
    std::transform(bytes, bytes + total, bytes, [](char byte) { return byte != 0; });
  }
  return tensor;
}

Tensor DecodeStrings(const TensorType& type, std::string_view message, std::string_view content,
                     DecodeBudget& budget) {
  const int64_t count = type.shape.num_elements();
  std::vector<std::string_view> given;
  if (content.empty()) {
    for (WireReader reader(message); reader.Next();) {
      if (reader.field() == kStringVal) given.push_back(reader.Bytes());
    }
  } else {  // every length, and then every string
    std::vector<uint64_t> lengths;
    while (std::ssize(lengths) < count) lengths.push_back(ConsumeVarint(content));
    for (const uint64_t length : lengths) given.push_back(ConsumeBytes(content, length));
  }
  if (std::ssize(given) > count || !content.empty()) throw WrongCount(type);
  budget.Spend(count - given.size(),
               sizeof(std::string) + (given.empty() ? 0 : given.back().size()));

  Tensor tensor(type);
  for (int64_t i = 0; i < count && !given.empty(); ++i) {
    tensor.data<std::string>()[i] = given[std::min(i, std::ssize(given) - 1)];
  }
  return tensor;
}

Tensor Decode(const TensorType& type, std::string_view message, std::string_view content,
              DecodeBudget& budget) {
  if (!type.shape.is_known()) throw InvalidArgument("Shape ", type.shape, " is not fully defined");
  return FieldOf(type.dtype).number == kStringVal ? DecodeStrings(type, message, content, budget)
                                                  : DecodeNumbers(type, message, content, budget);
}

}  // namespace

void DecodeBudget::Spend(uint64_t count, uint64_t size) {
  if (count > bytes_left / size) {
    throw InvalidArgument("The message stands for too much: it may fill in at most ",
                          kDefault >> 30, " GB that it does not spell out");
  }
  bytes_left -= count * size;
}

std::string EncodeShape(const Shape& shape) {
  WireWriter writer;
  if (!shape.has_rank()) writer.Int(shape_proto::kUnknownRank, true);
  for (const int64_t size : shape.dims()) {
    WireWriter dim;
    if (size != 0) dim.Int(shape_proto::kSize, size);  // protobuf leaves out a default
    writer.Bytes(shape_proto::kDim, dim.Finish());
  }
  return writer.Finish();
}

Shape DecodeShape(std::string_view bytes) {
  Dims dims;
  bool unknown_rank = false;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == shape_proto::kUnknownRank) unknown_rank = reader.Int() != 0;
    if (reader.field() != shape_proto::kDim) continue;
    dims.push_back(0);
    for (WireReader dim(reader.Bytes()); dim.Next();) {
      if (dim.field() == shape_proto::kSize) dims.back() = dim.Int();
    }
  }
  if (unknown_rank && !dims.empty()) throw InvalidArgument("A shape of unknown rank has sizes");
  return unknown_rank ? Shape::Unknown() : Shape(std::move(dims));
}

std::string EncodeTensor(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  WireWriter writer;
  writer.Int(kDType, static_cast<int>(dtype)).Bytes(kTensorShape, EncodeShape(tensor.shape()));
  if (tensor.num_elements() > 1 && IsPlain(dtype) && !kListedTypes.contains(dtype)) {
    writer.Bytes(kTensorContent, {tensor.data<char>(), tensor.bytes()});
  } else {
    ListElements(tensor, writer);
  }
  return writer.Finish();
}

std::string EncodeTensorContent(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return EncodeTensor(tensor);
  WireWriter writer;
  writer.Int(kDType, static_cast<int>(tensor.dtype()))
      .Bytes(kTensorShape, EncodeShape(tensor.shape()));
  if (tensor.bytes() > 0) writer.Bytes(kTensorContent, {tensor.data<char>(), tensor.bytes()});
  return writer.Finish();
}

Tensor DecodeTensor(std::string_view bytes) {
  DecodeBudget budget;
  return DecodeTensor(bytes, budget);
}

Tensor DecodeTensor(std::string_view bytes, DecodeBudget& budget) {
  int64_t dtype = 0;
  Shape shape;
  std::string_view content;
  for (WireReader reader(bytes); reader.Next();) {
    if (reader.field() == kDType) dtype = reader.Int();
    if (reader.field() == kTensorShape) shape = DecodeShape(reader.Bytes());
    if (reader.field() == kTensorContent) content = reader.Bytes();
  }
  return Decode({DTypeFromEnum(dtype), std::move(shape)}, bytes, content, budget);
}

std::string EncodeElements(const Tensor& tensor) {
  WireWriter writer;
  ListElements(tensor, writer);
  return writer.Finish();
}

Tensor DecodeElements(const TensorType& type, std::string_view bytes) {
  DecodeBudget budget;
  return Decode(type, bytes, "", budget);
}

}  // namespace headrace
