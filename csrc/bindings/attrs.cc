#include "attrs.h"

#include <string>
#include <string_view>

#include "graph.h"

namespace headrace::bindings {
namespace {

// In place of a TF_AttrType: the value is a serialized AttrValue.
constexpr int kProto = -1;

int64_t ToInt(py::handle value) { return value.cast<int64_t>(); }
float ToFloat(py::handle value) { return static_cast<float>(value.cast<double>()); }
unsigned char ToBool(py::handle value) { return value.cast<bool>(); }
TF_DataType ToType(py::handle value) { return static_cast<TF_DataType>(value.cast<int8_t>()); }
std::string_view ToBytes(py::handle value) { return value.cast<std::string_view>(); }

template <typename Convert>
auto Map(py::handle values, Convert convert) {
  std::vector<decltype(convert(values))> result;
  for (const py::handle value : values) result.push_back(convert(value));
  return result;
}

void SetStrings(TF_OperationDescription* desc, const char* name, py::handle values) {
  std::vector<const void*> strings;
  std::vector<size_t> lengths;
  for (const py::handle value : values) {
    strings.push_back(ToBytes(value).data());
    lengths.push_back(ToBytes(value).size());
  }
  TF_SetAttrStringList(desc, name, strings.data(), lengths.data(), std::ssize(strings));
}

void SetShapes(TF_OperationDescription* desc, const char* name, py::handle values) {
  const std::vector<Shape> shapes = Map(values, [](py::handle value) { return Shape(value); });
  std::vector<const int64_t*> dims;
  std::vector<int> ranks;
  for (const Shape& shape : shapes) {
    dims.push_back(shape.dims.data());
    ranks.push_back(shape.rank);
  }
  TF_SetAttrShapeList(desc, name, dims.data(), ranks.data(), std::ssize(shapes));
}

void SetTensors(TF_OperationDescription* desc, const char* name, py::handle values,
                const Status& status) {
  const std::vector<OwnedTensor> owned = Map(values, TensorFromPair);
  std::vector<TF_Tensor*> tensors;
  tensors.reserve(owned.size());
  for (const OwnedTensor& tensor : owned) tensors.push_back(tensor.get());
  TF_SetAttrTensorList(desc, name, tensors.data(), std::ssize(tensors), status.get());
}

void SetList(TF_OperationDescription* desc, const char* name, int kind, py::handle values,
             const Status& status) {
  const int count = static_cast<int>(py::len(values));
  switch (kind) {
    case TF_ATTR_STRING: SetStrings(desc, name, values); break;
    case TF_ATTR_INT: TF_SetAttrIntList(desc, name, Map(values, ToInt).data(), count); break;
    case TF_ATTR_FLOAT: TF_SetAttrFloatList(desc, name, Map(values, ToFloat).data(), count); break;
    case TF_ATTR_BOOL: TF_SetAttrBoolList(desc, name, Map(values, ToBool).data(), count); break;
    case TF_ATTR_TYPE: TF_SetAttrTypeList(desc, name, Map(values, ToType).data(), count); break;
    case TF_ATTR_SHAPE: SetShapes(desc, name, values); break;
    case TF_ATTR_TENSOR: SetTensors(desc, name, values, status); break;
    default: throw py::value_error("Unknown kind of attribute");
  }
}

void SetOne(TF_OperationDescription* desc, const char* name, int kind, py::handle value,
            const Status& status) {
  switch (kind) {
    case TF_ATTR_INT: TF_SetAttrInt(desc, name, ToInt(value)); break;
    case TF_ATTR_FLOAT: TF_SetAttrFloat(desc, name, ToFloat(value)); break;
    case TF_ATTR_BOOL: TF_SetAttrBool(desc, name, ToBool(value)); break;
    case TF_ATTR_TYPE: TF_SetAttrType(desc, name, ToType(value)); break;
    case TF_ATTR_TENSOR:
      TF_SetAttrTensor(desc, name, TensorFromPair(value).get(), status.get());
      break;
    case TF_ATTR_SHAPE: {
      const Shape shape(value);
      TF_SetAttrShape(desc, name, shape.dims.data(), shape.rank);
      break;
    }
    case TF_ATTR_STRING: {
      const std::string_view bytes = ToBytes(value);
      TF_SetAttrString(desc, name, bytes.data(), bytes.size());
      break;
    }
    case TF_ATTR_FUNC:
    case kProto: {
      const std::string_view bytes = ToBytes(value);
      TF_SetAttrValueProto(desc, name, bytes.data(), bytes.size(), status.get());
      break;
    }
    default: throw py::value_error("Unknown kind of attribute");
  }
}

// Reads attributes that are plain values without the protobuf package, which is slow to import.
class AttrReader {
 public:
  AttrReader(TF_Operation* operation, const char* name)
      : operation_(operation),
        name_(name),
        metadata_(TF_OperationGetAttrMetadata(operation, name, status_.get())) {
    status_.Check();
  }

  py::tuple Read() const {
    const py::object value = Plain();
    if (value) {
      status_.Check();
      return py::make_tuple(int{metadata_.type}, value);
    }
    const Buffer proto;
    TF_OperationGetAttrValueProto(operation_, name_, proto.get(), status_.get());
    status_.Check();
    return py::make_tuple(kProto, proto.bytes());
  }

 private:
  py::object Plain() const {
    switch (metadata_.type) {
      case TF_ATTR_STRING: return metadata_.is_list ? Strings() : String();
      case TF_ATTR_INT: return Numbers<int64_t>(TF_OperationGetAttrInt, TF_OperationGetAttrIntList);
      case TF_ATTR_FLOAT:
        return Numbers<double>(TF_OperationGetAttrFloat, TF_OperationGetAttrFloatList);
      case TF_ATTR_BOOL: return Numbers<bool>(TF_OperationGetAttrBool, TF_OperationGetAttrBoolList);
      case TF_ATTR_TYPE:
        return Numbers<int64_t>(TF_OperationGetAttrType, TF_OperationGetAttrTypeList);
      default: return {};
    }
  }

  template <typename Result, typename T>
  py::object Numbers(void (*get_one)(TF_Operation*, const char*, T*, TF_Status*),
                     void (*get_list)(TF_Operation*, const char*, T*, int, TF_Status*)) const {
    if (!metadata_.is_list) {
      T value;
      get_one(operation_, name_, &value, status_.get());
      status_.Check();
      return py::cast(static_cast<Result>(value));
    }
    std::vector<T> values(metadata_.list_size);
    get_list(operation_, name_, values.data(), std::ssize(values), status_.get());
    py::list result;
    for (const T value : values) result.append(static_cast<Result>(value));
    return result;
  }

  py::object String() const {
    std::string value(metadata_.total_size, '\0');
    TF_OperationGetAttrString(operation_, name_, value.data(), value.size(), status_.get());
    return py::bytes(value);
  }

  py::object Strings() const {
    if (metadata_.list_size == 0) return py::list();
    std::string storage(metadata_.total_size, '\0');
    std::vector<void*> starts(metadata_.list_size);
    std::vector<size_t> lengths(metadata_.list_size);
    TF_OperationGetAttrStringList(operation_, name_, starts.data(), lengths.data(),
                                  std::ssize(starts), storage.data(), storage.size(),
                                  status_.get());
    status_.Check();
    py::list result;
    for (size_t i = 0; i < starts.size(); ++i) {
      result.append(py::bytes(static_cast<const char*>(starts[i]), lengths[i]));
    }
    return result;
  }

  TF_Operation* operation_;
  const char* name_;
  Status status_;
  TF_AttrMetadata metadata_;
};

}  // namespace

Shape::Shape(py::handle sizes) {
  if (sizes.is_none()) return;
  dims = Map(sizes, [](py::handle size) { return size.is_none() ? -1 : ToInt(size); });
  rank = static_cast<int>(dims.size());
}

py::object Shape::ToPython() const {
  if (rank < 0) return py::none();
  py::tuple sizes(rank);
  for (int i = 0; i < rank; ++i)
    sizes[i] = dims[i] < 0 ? py::object(py::none()) : py::int_(dims[i]);
  return sizes;
}

OwnedTensor TensorFromPair(py::handle pair) {
  const auto parts = pair.cast<py::tuple>();
  return TensorFromArray(parts[0], ToType(parts[1]));
}

py::tuple PairFromTensor(OwnedTensor tensor) {
  const int dtype = TF_TensorType(tensor.get());
  return py::make_tuple(ArrayFromTensor(std::move(tensor)), dtype);
}

void SetAttr(TF_OperationDescription* desc, py::handle attr, const Status& status) {
  const auto parts = attr.cast<py::tuple>();
  const py::object value = parts[2];
  const auto set = PyList_Check(value.ptr()) ? SetList : SetOne;
  set(desc, Text(parts[0]), parts[1].cast<int>(), value, status);
  status.Check();
}

py::tuple GetAttr(TF_Operation* operation, const char* name) {
  return AttrReader(operation, name).Read();
}

}  // namespace headrace::bindings
