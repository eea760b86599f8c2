#include "generator.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "base/status.h"
#include "graph/function.h"
#include "graph/op_registry.h"

// NOLINTBEGIN(misc-no-recursion): kDeepestProducer bounds it.
namespace headrace {
namespace {

constexpr int kDeepestProducer = 2;
constexpr int64_t kMostElements = 4096;
// Sizes are tiny, or too large to allocate. Those in between would only be slow.
constexpr std::array<int64_t, 3> kHugeSizes = {INT32_MAX, int64_t{1} << 32, int64_t{1} << 42};

bool IsListLength(const OpDef& op, const AttrDef& attr) {
  const auto sizes = [&](const ArgDef& arg) { return arg.number_attr == attr.name; };
  return std::ranges::any_of(op.inputs(), sizes) || std::ranges::any_of(op.outputs(), sizes);
}

bool IsHandle(const ArgDef& arg, DType dtype) {
  return dtype == DType::kResource || dtype == DType::kVariant || arg.name.ends_with("handle");
}

// Whether two names share five letters in a row, as the ops of one kind of resource do.
bool AreKin(std::string_view a, std::string_view b) {
  constexpr size_t kLetters = 5;
  for (size_t i = 0; i + kLetters <= a.size(); ++i) {
    if (b.find(a.substr(i, kLetters)) != std::string_view::npos) return true;
  }
  return false;
}

const std::vector<const OpDef*>& HandleProducers() {
  static const auto kProducers = [] {
    std::vector<const OpDef*> ops = OpRegistry::Global().All();
    std::erase_if(ops, [](const OpDef* op) {
      return op->outputs().empty() || !IsHandle(op->outputs()[0], op->outputs()[0].dtype);
    });
    return ops;
  }();
  return kProducers;
}

NamedFunction Echo() {
  Graph body;
  const std::array x = {Builder(body).Op("Placeholder", {}, {{"dtype", DType::kInt64}})};
  const auto function = MakeFunction("echo", body, x, x, {});
  return {function->name, {}, function};
}

}  // namespace

int64_t Generator::Int() {
  constexpr std::array<int64_t, 10> kExtremes = {-2,
                                                 -100,
                                                 100,
                                                 INT32_MIN,
                                                 INT32_MAX,
                                                 INT32_MAX - 1,
                                                 int64_t{1} << 32,
                                                 int64_t{1} << 60,
                                                 INT64_MIN,
                                                 INT64_MAX};
  return OneIn(5) ? Pick(kExtremes) : Pick(std::array{-1, 0, 0, 1, 1, 1, 2, 2, 3, 5});
}

float Generator::Float() {
  using Limits = std::numeric_limits<float>;
  return Pick(std::array{0.0F, 0.5F, 1.0F, 2.5F, -1.0F, 1e-30F, 1e30F, -1e30F, Limits::infinity(),
                         -Limits::infinity(), Limits::quiet_NaN()});
}

// None leads out of the working directory.
std::string Generator::String() {
  return Pick(std::array{"", "", "a", "b", "1", "-7.5", "1,2", "a b", "*", "{}", "(", "\xff\xfe",
                         "\x0a\x05"});
}

DType Generator::Type(const AttrDef& attr) {
  const std::vector<DType> allowed =
      (attr.allowed_types.empty() ? kPlainTypes | DTypeSet{DType::kString} : attr.allowed_types)
          .ToVector();
  const DType usual = Pick(std::array{DType::kFloat32, DType::kInt32, DType::kInt64});
  return !OneIn(3) && std::ranges::count(allowed, usual) > 0 ? usual : Pick(allowed);
}

Shape Generator::NewShape() {
  Dims dims(Pick(std::array{0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5}));
  for (int64_t& size : dims) size = Pick(std::array{0, 1, 1, 2, 2, 2, 3, 4});
  return Shape(dims);
}

Shape Generator::SpoiledShape(const Shape& shape) {
  Dims dims = shape.dims();
  const size_t kind = dims.empty() ? 0 : Below(6);
  if (kind == 0) {
    dims.insert(Below(dims.size() + 1), Pick(std::array{0, 1, 2}));
  } else if (kind == 1) {
    dims.erase(Below(dims.size()));
  } else if (kind == 2 && dims.size() > 1) {
    // Only an empty tensor can have a huge size.
    for (int64_t& size : dims) size = std::min<int64_t>(size, 2);
    const size_t axis = Below(dims.size());
    dims[axis] = Pick(kHugeSizes);
    dims[(axis + 1 + Below(dims.size() - 1)) % dims.size()] = 0;
  } else {
    int64_t& size = dims[Below(dims.size())];
    size = Pick(std::array<int64_t, 5>{0, 0, 1, size + 1, std::max<int64_t>(size - 1, 0)});
  }
  try {
    const Shape spoiled(dims);
    TensorType{DType::kString, spoiled}.bytes();  // throws if no tensor could have it
    return spoiled.num_elements() <= kMostElements ? spoiled : shape;
  } catch (const Error&) {
    return shape;
  }
}

void Generator::SetElement(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  char* element = tensor.data<char>() + index * SizeOf(dtype);
  if (dtype == DType::kString) {
    tensor.data<std::string>()[index] = String();
  } else if (dtype == DType::kBool) {
    *element = static_cast<char>(Below(2));
  } else if ((kFloatTypes | kComplexTypes).contains(dtype)) {
    std::memcpy(element, Tensor::Filled(dtype, {}, Float()).data(), SizeOf(dtype));
  } else {
    const int64_t value = Int();
    std::memcpy(element, &value, SizeOf(dtype));
  }
}

Tensor Generator::NewTensor(DType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) SetElement(tensor, i);
  return tensor;
}

Tensor Generator::SpoiledTensor(const Tensor& tensor) {
  const int64_t count = tensor.num_elements();
  if (count > 0 && OneIn(2)) {
    Tensor changed = tensor.Clone();
    SetElement(changed, static_cast<int64_t>(Below(count)));
    return changed;
  }
  // The elements stay, as far as there is room, so that only the shape is wrong.
  Tensor reshaped = NewTensor(tensor.dtype(), SpoiledShape(tensor.shape()));
  CopyElements(tensor.dtype(), tensor.data(), reshaped.data(),
               std::min(count, reshaped.num_elements()));
  return reshaped;
}

AttrValue Generator::NewAttr(const OpDef& op, const AttrDef& attr) {
  const auto one_or_list = [&](const auto& make) -> AttrValue {
    if (!attr.is_list) return make();
    const bool is_window = attr.kind == AttrKind::kInt && !OneIn(3);
    std::vector<decltype(make())> values(is_window ? 4 + Below(2)
                                                   : Pick(std::array{0, 1, 1, 1, 2}));
    for (auto&& value : values) value = make();
    return values;
  };
  switch (attr.kind) {
    case AttrKind::kInt:
      if (IsListLength(op, attr)) return attr.minimum.value_or(0) + static_cast<int64_t>(Below(2));
      return one_or_list([&] { return attr.is_list && !OneIn(4) ? 1 : Int(); });
    case AttrKind::kFloat: return one_or_list([&] { return Float(); });
    case AttrKind::kBool: return one_or_list([&] { return OneIn(2); });
    case AttrKind::kType: return one_or_list([&] { return Type(attr); });
    case AttrKind::kTensor: return one_or_list([&] { return NewTensor(Type(attr), NewShape()); });
    case AttrKind::kFunction: return one_or_list(Echo);
    case AttrKind::kShape:
      return one_or_list([&] {
        if (OneIn(4)) return OneIn(2) ? Shape::Unknown() : Shape{Pick(kHugeSizes), kUnknownDim};
        return SpoiledShape(NewShape());
      });
    default:
      return one_or_list(
          [&] { return attr.allowed_strings.empty() ? String() : Pick(attr.allowed_strings); });
  }
}

Call::Input Generator::NewInput(const OpDef& op, const ArgDef& arg, DType dtype, const Shape& usual,
                                int depth) {
  Call::Input input{.is_fed = OneIn(2), .is_ref = arg.is_ref};
  input.is_resource =
      dtype == DType::kResource && arg.use != InputUse::kData && arg.use != InputUse::kHost;
  if (IsHandle(arg, dtype) && !input.is_resource && depth < kDeepestProducer) {
    std::vector<const OpDef*> producers = HandleProducers();
    std::erase_if(producers, [&](const OpDef* each) { return each->outputs()[0].dtype != dtype; });
    std::vector<const OpDef*> kin = producers;
    std::erase_if(kin, [&](const OpDef* each) { return !AreKin(each->name(), op.name()); });
    if (!producers.empty()) {
      const OpDef& producer = *Pick(kin.empty() || OneIn(10) ? producers : kin);
      input.producer = std::make_shared<Call>(Invent(producer, depth + 1));
      return input;
    }
  }
  if (!IsPlain(dtype) && dtype != DType::kString) dtype = DType::kFloat32;
  input.value = NewTensor(dtype, OneIn(3) ? NewShape() : OneIn(2) ? Shape() : usual);
  return input;
}

Call Generator::Invent(const OpDef& op, int depth) {
  Call call{&op};
  for (const AttrDef& attr : op.attrs()) {
    const bool keeps_default = attr.default_value && !OneIn(3);
    call.attrs.Set(attr.name, keeps_default ? *attr.default_value : NewAttr(op, attr));
  }
  const Shape usual = NewShape();
  for (const ArgDef& arg : op.inputs()) {
    for (int i = 0; i < arg.Count(call.attrs); ++i) {
      const DType dtype = !arg.type_attr.empty() ? call.attrs.at(arg.type_attr).AsType()
                          : !arg.type_list_attr.empty()
                              ? call.attrs.at(arg.type_list_attr).AsTypes()[i]
                              : BaseType(arg.dtype);
      call.inputs.push_back(NewInput(op, arg, dtype, usual, depth));
    }
  }
  return call;
}

void Generator::SpoilAttr(Call& call) {
  const AttrDef& attr = call.op->attrs()[Below(call.op->attrs().size())];
  const AttrValue before = call.attrs.at(attr.name);
  AttrValue after = NewAttr(*call.op, attr);
  if (attr.kind == AttrKind::kInt && before.list_size() > 0 && attr.is_list && !OneIn(4)) {
    std::vector<int64_t> values = before.AsInts();
    values[Below(values.size())] = Int();
    after = std::move(values);
  }
  call.attrs.Set(attr.name, after);
  if (attr.kind != AttrKind::kType || attr.is_list) return;
  const DType dtype = after.AsType();
  if (!IsPlain(dtype) && dtype != DType::kString) return;
  for (Call::Input& input : call.inputs) {
    if (input.value.present() && input.value.dtype() == before.AsType())
      input.value = NewTensor(dtype, input.value.shape());
  }
}

Call Generator::Spoil(Call call) {
  for (Call::Input& input : call.inputs) input.is_fed = OneIn(2);
  do {
    if (!call.op->attrs().empty() && (call.inputs.empty() || OneIn(3))) {
      SpoilAttr(call);
    } else if (!call.inputs.empty()) {
      Call::Input& input = call.inputs[Below(call.inputs.size())];
      if (input.producer) {
        input.producer = std::make_shared<Call>(Spoil(*input.producer));
        continue;
      }
      const Shape before = input.value.shape();
      const Shape after = (input.value = SpoiledTensor(input.value)).shape();
      // Inputs that have to agree get past that check only if they change together.
      for (Call::Input& other : call.inputs) {
        if (before != after && other.value.present() && other.value.shape() == before && OneIn(2))
          other.value = NewTensor(other.value.dtype(), after);
      }
    }
  } while (OneIn(3));
  return call;
}

}  // namespace headrace
// NOLINTEND(misc-no-recursion)
