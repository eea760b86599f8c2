// Reading an operation's attributes.
#include <algorithm>
#include <functional>

#include "base/function_ref.h"
#include "c_api/handles.h"
#include "graph/attr_proto.h"
#include "graph/tensor_proto.h"

using namespace headrace;

namespace {

static_assert(static_cast<int>(AttrKind::kString) == TF_ATTR_STRING &&
              static_cast<int>(AttrKind::kFunction) == TF_ATTR_FUNC);

void WithAttr(TF_Operation* oper, const char* name, TF_Status* status,
              FunctionRef<void(const AttrValue&)> read) {
  WithNode(oper, status, [&](Node& node) {
    const AttrValue* value = node.attrs().Find(ToText(name));
    if (value == nullptr) {
      throw InvalidArgument("Operation '", node.name(), "' has no attr named '", name, "'");
    }
    read(*value);
  });
}

const std::string& AttrName(const Node& node, int index) {
  if (index < 0 || index >= static_cast<int>(node.attrs().size())) {
    throw OutOfRange("Operation '", node.name(), "' has no attr number ", index);
  }
  return (node.attrs().begin() + index)->first;
}

int64_t TotalSize(const AttrValue& value, AttrKind kind) {
  if (kind != AttrKind::kString && kind != AttrKind::kShape) return -1;
  if (!value.is_list()) {
    return kind == AttrKind::kShape ? value.AsShape().rank() : std::ssize(value.AsString());
  }
  int64_t total = 0;
  if (kind == AttrKind::kShape) {
    for (const Shape& shape : value.AsShapes()) total += std::ssize(shape.dims());
  } else {
    for (const std::string& text : value.AsStrings()) total += std::ssize(text);
  }
  return total;
}

// Copies `items` to the front of `storage`, which then starts after them.
template <typename Items, typename T>
T* Store(const Items& items, std::span<T>& storage) {
  if (items.size() > storage.size()) throw InvalidArgument("The storage is too small for the attr");
  T* start = storage.data();
  std::ranges::copy(items, start);
  storage = storage.subspan(items.size());
  return start;
}

// Steps through a caller's array of results.
template <typename T>
T& Next(T*& results) {
  T& result = Result(results);
  ++results;
  return result;
}

template <typename T>
std::span<const T> AtMost(const std::vector<T>& items, int count) {
  return std::span(items).first(std::clamp<int64_t>(count, 0, std::ssize(items)));
}

}  // namespace

int TF_OperationGetNumAttrs(TF_Operation* oper) {
  return WithNode(oper, nullptr, [](Node& node) { return static_cast<int>(node.attrs().size()); });
}

int TF_OperationGetAttrNameLength(TF_Operation* oper, int index) {
  return WithNode(oper, nullptr,
                  [&](Node& node) { return static_cast<int>(AttrName(node, index).size()); });
}

void TF_OperationGetAttrName(TF_Operation* oper, int index, char* name, TF_Status* status) {
  WithNode(oper, status,
           [&](Node& node) { std::ranges::copy(AttrName(node, index), &Result(name)); });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* name,
                                            TF_Status* status) {
  TF_AttrMetadata metadata{};
  WithAttr(oper, name, status, [&](const AttrValue& value) {
    // Only the op knows what an empty list is a list of.
    const AttrDef* declared = ToNode(oper)->op().FindAttr(name);
    const AttrKind kind = declared != nullptr ? declared->kind : value.kind();
    metadata = {value.is_list(), value.is_list() ? static_cast<int64_t>(value.list_size()) : -1,
                static_cast<TF_AttrType>(kind), TotalSize(value, kind)};
  });
  return metadata;
}

void TF_OperationGetAttrString(TF_Operation* oper, const char* name, void* value, size_t max_length,
                               TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    const std::string_view text = std::string_view(attr.AsString()).substr(0, max_length);
    std::ranges::copy(text, ToSpan(static_cast<char*>(value), std::ssize(text)).begin());
  });
}

void TF_OperationGetAttrStringList(TF_Operation* oper, const char* name, void** values,
                                   size_t* lengths, int max_values, void* storage,
                                   size_t storage_size, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    std::span room = ToSpan(static_cast<char*>(storage), static_cast<int64_t>(storage_size));
    for (const std::string& text : AtMost(attr.AsStrings(), max_values)) {
      Next(values) = Store(text, room);
      Next(lengths) = text.size();
    }
  });
}

void TF_OperationGetAttrInt(TF_Operation* oper, const char* name, int64_t* value,
                            TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) { Result(value) = attr.AsInt(); });
}

void TF_OperationGetAttrIntList(TF_Operation* oper, const char* name, int64_t* values,
                                int max_values, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    CopyOut(attr.AsInts(), values, max_values, std::identity());
  });
}

void TF_OperationGetAttrFloat(TF_Operation* oper, const char* name, float* value,
                              TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) { Result(value) = attr.AsFloat(); });
}

void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* name, float* values,
                                  int max_values, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    CopyOut(attr.AsFloats(), values, max_values, std::identity());
  });
}

void TF_OperationGetAttrBool(TF_Operation* oper, const char* name, unsigned char* value,
                             TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) { Result(value) = attr.AsBool(); });
}

void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* name, unsigned char* values,
                                 int max_values, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    CopyOut(attr.AsBools(), values, max_values, std::identity());
  });
}

void TF_OperationGetAttrType(TF_Operation* oper, const char* name, TF_DataType* value,
                             TF_Status* status) {
  WithAttr(oper, name, status,
           [&](const AttrValue& attr) { Result(value) = ToHandle(attr.AsType()); });
}

void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* name, TF_DataType* values,
                                 int max_values, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    CopyOut(attr.AsTypes(), values, max_values, [](DType dtype) { return ToHandle(dtype); });
  });
}

void TF_OperationGetAttrShape(TF_Operation* oper, const char* name, int64_t* dims, int max_dims,
                              TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    CopyOut(attr.AsShape().dims(), dims, max_dims, std::identity());
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* name, int64_t** dims,
                                  int* num_dims, int max_shapes, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    std::span room = ToSpan(storage, storage_size);
    for (const Shape& shape : AtMost(attr.AsShapes(), max_shapes)) {
      Next(dims) = Store(shape.dims(), room);
      Next(num_dims) = shape.rank();
    }
  });
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name, TF_Tensor** value,
                               TF_Status* status) {
  if (value != nullptr) *value = nullptr;
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    Tensor tensor = attr.AsTensor();
    ToHandles({&tensor, 1}, value);
  });
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name, TF_Tensor** values,
                                   int max_values, TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    const std::span wanted = AtMost(attr.AsTensors(), max_values);
    std::vector<Tensor> tensors(wanted.begin(), wanted.end());
    ToHandles(tensors, values);
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                         TF_Status* status) {
  WithAttr(oper, name, status,
           [&](const AttrValue& attr) { FillBuffer(value, EncodeShape(attr.AsShape())); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* name,
                                             TF_Buffer** values, int max_values,
                                             TF_Status* status) {
  WithAttr(oper, name, status, [&](const AttrValue& attr) {
    std::vector<std::unique_ptr<TF_Buffer, decltype(&TF_DeleteBuffer)>> buffers;
    for (const Shape& shape : AtMost(attr.AsShapes(), max_values)) {
      buffers.emplace_back(nullptr, TF_DeleteBuffer).reset(NewBuffer(EncodeShape(shape)));
    }
    std::ranges::transform(buffers, ToSpan(values, std::ssize(buffers)).begin(),
                           [](auto& buffer) { return buffer.release(); });
  });
}

void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                   TF_Status* status) {
  WithAttr(oper, name, status,
           [&](const AttrValue& attr) { FillBuffer(value, EncodeAttrValue(attr)); });
}
