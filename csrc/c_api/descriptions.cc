// Describing an operation, and adding it to its graph.
#include <algorithm>

#include "base/function_ref.h"
#include "c_api/handles.h"
#include "graph/attr_proto.h"
#include "graph/calls.h"
#include "graph/inline_functions.h"
#include "graph/op_registry.h"
#include "graph/tensor_proto.h"

using namespace headrace;

namespace {

// Applies `change`, and keeps its failure for TF_FinishOperation as well as for `status`.
void Describe(TF_OperationDescription* desc, TF_Status* status, FunctionRef<void()> change) {
  Guard(status, [&] {
    if (desc == nullptr) ThrowNull("the description of an operation");
    try {
      change();
    } catch (...) {
      if (!desc->error) desc->error = CurrentError();
      throw;
    }
  });
}

void SetAttr(TF_OperationDescription* desc, const char* name, FunctionRef<AttrValue()> make,
             TF_Status* status = nullptr) {
  Describe(desc, status, [&] { desc->spec.attrs.Set(ToText(name), make()); });
}

// Of a caller's array, which may be null.
template <typename T>
const T& At(const T* items, int index) {
  return (&Required(items, "an array"))[index];
}

// The list of make(0), make(1)...
template <typename Make>
void SetAttrList(TF_OperationDescription* desc, const char* name, int count, const Make& make,
                 TF_Status* status = nullptr) {
  const auto make_list = [&] {
    if (count < 0)
      throw InvalidArgument("Attr '", ToText(name), "' cannot have ", count, " values");
    std::vector<decltype(make(0))> values;
    values.reserve(count);
    for (int i = 0; i < count; ++i) values.push_back(make(i));
    return AttrValue(std::move(values));
  };
  SetAttr(desc, name, make_list, status);
}

// Null for an If, a While or the like, whose inputs are checked as it is added.
const ArgDef* NextArgument(TF_OperationDescription& desc, bool is_list) {
  const std::string& op = desc.spec.op;
  if (IsFunctionalOp(op)) return nullptr;
  const auto callee = desc.graph->library().Find(op);
  const std::vector<ArgDef>& args = callee ? callee->inputs : OpRegistry::Global().at(op).inputs();
  if (desc.num_arguments == args.size()) {
    throw InvalidArgument("More inputs than the ", args.size(), " that ", op,
                          " takes were given to '", desc.spec.name, "'");
  }
  const ArgDef& arg = args[desc.num_arguments++];
  if (arg.is_list() != is_list) {
    throw InvalidArgument("Input '", arg.name, "' of ", op, " must be ",
                          is_list ? "a single tensor" : "a list");
  }
  return &arg;
}

// The engine sees one flat list of inputs, and tells the arguments apart by these attributes.
void RecordLength(const ArgDef& arg, const std::vector<Output>& inputs, Attrs& attrs) {
  if (arg.type_list_attr.empty()) {
    if (attrs.Find(arg.number_attr) == nullptr) attrs.Set(arg.number_attr, std::ssize(inputs));
  } else if (attrs.Find(arg.type_list_attr) == nullptr) {
    std::vector<DType> dtypes;
    dtypes.reserve(inputs.size());
    for (const Output& input : inputs) dtypes.push_back(BaseType(input.dtype()));
    attrs.Set(arg.type_list_attr, std::move(dtypes));
  }
  if (arg.Count(attrs) != std::ssize(inputs)) {
    throw InvalidArgument("Input '", arg.name, "' needs ", arg.Count(attrs), " tensors, but got ",
                          inputs.size());
  }
}

void AddArgument(TF_OperationDescription& desc, const std::vector<Output>& inputs, bool is_list) {
  const auto lock = desc.graph->Lock();
  Attrs& attrs = desc.spec.attrs;
  if (const ArgDef* arg = NextArgument(desc, is_list)) {
    if (is_list) RecordLength(*arg, inputs, attrs);
    // A node infers its types, but a function's body needs them before it has nodes.
    const std::string& type = arg->type_attr;
    if (IsCall(*desc.graph, desc.spec.op) && !type.empty() && !inputs.empty() && !attrs.Find(type))
      attrs.Set(type, BaseType(inputs[0].dtype()));
  }
  desc.spec.inputs.insert(desc.spec.inputs.end(), inputs.begin(), inputs.end());
}

}  // namespace

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op_type, const char* name) {
  auto* desc =
      Guard(nullptr, [&] { return new TF_OperationDescription{Required(graph, "a graph").graph}; });
  Describe(desc, nullptr, [&] { desc->spec = {.op = ToText(op_type), .name = ToText(name)}; });
  return desc;
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* desc, TF_Status* status) {
  const std::unique_ptr<TF_OperationDescription> owned(desc);
  return Guard(status, [&] {
    if (desc == nullptr) ThrowNull("the description of an operation");
    if (desc->error) throw Error(*desc->error);
    const auto lock = desc->graph->Lock();
    if (IsCall(*desc->graph, desc->spec.op))
      return ToHandle(AddCall(*desc->graph, std::move(desc->spec)));
    if (const std::string& op = desc->spec.op; op.starts_with('_')) {
      throw InvalidArgument("The op ", OpRegistry::Global().at(op).name(),
                            " is the compiler's own");
    }
    return ToHandle(desc->graph->AddNode(std::move(desc->spec)));
  });
}

void TF_AddInput(TF_OperationDescription* desc, TF_Output input) {
  Describe(desc, nullptr, [&] { AddArgument(*desc, {ToOutput(input)}, false); });
}

void TF_AddInputList(TF_OperationDescription* desc, const TF_Output* inputs, int num_inputs) {
  Describe(desc, nullptr, [&] { AddArgument(*desc, ToOutputs(inputs, num_inputs), true); });
}

void TF_AddControlInput(TF_OperationDescription* desc, TF_Operation* input) {
  Describe(desc, nullptr, [&] { desc->spec.control_inputs.push_back(ToNode(input)); });
}

void TF_SetDevice(TF_OperationDescription* desc, const char* device) {
  Describe(desc, nullptr, [&] { desc->spec.device = ToText(device); });
}

void TF_ColocateWith(TF_OperationDescription* desc, TF_Operation* other) {
  SetAttr(desc, "_class", [&] {
    const auto lock = desc->graph->Lock();
    const Node* node = ToNode(*desc->graph, other);
    std::vector<std::string> groups;
    if (const AttrValue* earlier = desc->spec.attrs.Find("_class")) groups = earlier->AsStrings();
    const std::string group = "loc:@" + node->name();
    const auto place = std::ranges::lower_bound(groups, group);
    if (place == groups.end() || *place != group) groups.insert(place, group);
    return groups;
  });
}

void TF_SetAttrString(TF_OperationDescription* desc, const char* name, const void* value,
                      size_t length) {
  SetAttr(desc, name, [&] { return std::string(ToBytes(value, length)); });
}

void TF_SetAttrStringList(TF_OperationDescription* desc, const char* name,
                          const void* const* values, const size_t* lengths, int num_values) {
  SetAttrList(desc, name, num_values,
              [&](int i) { return std::string(ToBytes(At(values, i), At(lengths, i))); });
}

void TF_SetAttrInt(TF_OperationDescription* desc, const char* name, int64_t value) {
  SetAttr(desc, name, [&] { return value; });
}

void TF_SetAttrIntList(TF_OperationDescription* desc, const char* name, const int64_t* values,
                       int num_values) {
  SetAttrList(desc, name, num_values, [&](int i) { return At(values, i); });
}

void TF_SetAttrFloat(TF_OperationDescription* desc, const char* name, float value) {
  SetAttr(desc, name, [&] { return value; });
}

void TF_SetAttrFloatList(TF_OperationDescription* desc, const char* name, const float* values,
                         int num_values) {
  SetAttrList(desc, name, num_values, [&](int i) { return At(values, i); });
}

void TF_SetAttrBool(TF_OperationDescription* desc, const char* name, unsigned char value) {
  SetAttr(desc, name, [&] { return value != 0; });
}

void TF_SetAttrBoolList(TF_OperationDescription* desc, const char* name,
                        const unsigned char* values, int num_values) {
  SetAttrList(desc, name, num_values, [&](int i) { return At(values, i) != 0; });
}

void TF_SetAttrType(TF_OperationDescription* desc, const char* name, TF_DataType value) {
  SetAttr(desc, name, [&] { return ToDType(value); });
}

void TF_SetAttrTypeList(TF_OperationDescription* desc, const char* name, const TF_DataType* values,
                        int num_values) {
  SetAttrList(desc, name, num_values, [&](int i) { return ToDType(At(values, i)); });
}

void TF_SetAttrShape(TF_OperationDescription* desc, const char* name, const int64_t* dims,
                     int num_dims) {
  SetAttr(desc, name, [&] { return ToShape(dims, num_dims); });
}

void TF_SetAttrShapeList(TF_OperationDescription* desc, const char* name,
                         const int64_t* const* dims, const int* num_dims, int num_shapes) {
  SetAttrList(desc, name, num_shapes, [&](int i) { return ToShape(At(dims, i), At(num_dims, i)); });
}

void TF_SetAttrTensor(TF_OperationDescription* desc, const char* name, TF_Tensor* value,
                      TF_Status* status) {
  SetAttr(desc, name, [&] { return ToTensor(value).Clone(); }, status);
}

void TF_SetAttrTensorList(TF_OperationDescription* desc, const char* name, TF_Tensor* const* values,
                          int num_values, TF_Status* status) {
  SetAttrList(
      desc, name, num_values, [&](int i) { return ToTensor(At(values, i)).Clone(); }, status);
}

void TF_SetAttrFuncName(TF_OperationDescription* desc, const char* name, const char* value,
                        size_t length) {
  SetAttr(desc, name, [&] { return NamedFunction{.name = std::string(ToBytes(value, length))}; });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* desc, const char* name, const void* proto,
                                size_t length, TF_Status* status) {
  SetAttr(desc, name, [&] { return DecodeShape(ToBytes(proto, length)); }, status);
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* desc, const char* name,
                                    const void* const* protos, const size_t* lengths,
                                    int num_shapes, TF_Status* status) {
  const auto decode = [&](int i) { return DecodeShape(ToBytes(At(protos, i), At(lengths, i))); };
  SetAttrList(desc, name, num_shapes, decode, status);
}

void TF_SetAttrValueProto(TF_OperationDescription* desc, const char* name, const void* proto,
                          size_t length, TF_Status* status) {
  SetAttr(desc, name, [&] { return DecodeAttrValue(ToBytes(proto, length)); }, status);
}
