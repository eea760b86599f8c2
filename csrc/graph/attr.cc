#include "graph/attr.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/status.h"

namespace headrace {
namespace {

std::string Describe(AttrKind kind, bool list) {
  return list ? StrCat("list(", AttrKindName(kind), ')') : std::string(AttrKindName(kind));
}

int32_t BitsOf(float value) { return std::bit_cast<int32_t>(value); }

}  // namespace

std::string_view AttrKindName(AttrKind kind) {
  constexpr std::array<std::string_view, 9> kNames = {
      "string", "int", "float", "bool", "type", "shape", "tensor", "placeholder", "func"};
  return kNames.at(static_cast<size_t>(kind));
}

template <typename T>
AttrValue::AttrValue(AttrKind kind, std::vector<T> values)
    : kind_(kind),
      is_list_(true),
      list_size_(values.size()),
      object_(std::make_shared<std::vector<T>>(std::move(values))) {}

template <typename T>
const std::vector<T>& AttrValue::List(AttrKind kind) const {
  static const std::vector<T> kEmpty;
  if (is_list_ && list_size_ == 0) return kEmpty;
  Expect(kind, true);
  return *static_cast<const std::vector<T>*>(object_.get());
}

void AttrValue::Expect(AttrKind kind, bool list) const {
  if (kind != kind_ || list != is_list_) {
    throw InvalidArgument("AttrValue had value with type '", Describe(kind_, is_list_), "' when '",
                          Describe(kind, list), "' expected");
  }
}

AttrValue::AttrValue(std::string value)
    : kind_(AttrKind::kString), object_(std::make_shared<std::string>(std::move(value))) {}
AttrValue::AttrValue(int64_t value) : kind_(AttrKind::kInt), bits_(value) {}
AttrValue::AttrValue(float value) : kind_(AttrKind::kFloat), bits_(BitsOf(value)) {}
AttrValue::AttrValue(bool value) : kind_(AttrKind::kBool), bits_(value ? 1 : 0) {}
AttrValue::AttrValue(DType value) : kind_(AttrKind::kType), bits_(static_cast<int64_t>(value)) {}
AttrValue::AttrValue(Shape value)
    : kind_(AttrKind::kShape), object_(std::make_shared<Shape>(std::move(value))) {}
AttrValue::AttrValue(Tensor value)
    : kind_(AttrKind::kTensor), object_(std::make_shared<Tensor>(std::move(value))) {}
AttrValue::AttrValue(NamedFunction value)
    : kind_(AttrKind::kFunction), object_(std::make_shared<NamedFunction>(std::move(value))) {}

AttrValue::AttrValue(std::vector<std::string> values)
    : AttrValue(AttrKind::kString, std::move(values)) {}
AttrValue::AttrValue(std::vector<int64_t> values) : AttrValue(AttrKind::kInt, std::move(values)) {}
AttrValue::AttrValue(std::vector<float> values) : AttrValue(AttrKind::kFloat, std::move(values)) {}
AttrValue::AttrValue(std::vector<bool> values) : AttrValue(AttrKind::kBool, std::move(values)) {}
AttrValue::AttrValue(std::vector<DType> values) : AttrValue(AttrKind::kType, std::move(values)) {}
AttrValue::AttrValue(std::vector<Shape> values) : AttrValue(AttrKind::kShape, std::move(values)) {}
AttrValue::AttrValue(std::vector<Tensor> values)
    : AttrValue(AttrKind::kTensor, std::move(values)) {}
AttrValue::AttrValue(std::vector<NamedFunction> values)
    : AttrValue(AttrKind::kFunction, std::move(values)) {}

AttrValue AttrValue::Placeholder(std::string name) {
  AttrValue value(std::move(name));
  value.kind_ = AttrKind::kPlaceholder;
  return value;
}

const std::string& AttrValue::AsString() const {
  Expect(AttrKind::kString, false);
  return *static_cast<const std::string*>(object_.get());
}

int64_t AttrValue::AsInt() const {
  Expect(AttrKind::kInt, false);
  return bits_;
}

float AttrValue::AsFloat() const {
  Expect(AttrKind::kFloat, false);
  return std::bit_cast<float>(static_cast<int32_t>(bits_));
}

bool AttrValue::AsBool() const {
  Expect(AttrKind::kBool, false);
  return bits_ != 0;
}

DType AttrValue::AsType() const {
  Expect(AttrKind::kType, false);
  return static_cast<DType>(bits_);
}

const Shape& AttrValue::AsShape() const {
  Expect(AttrKind::kShape, false);
  return *static_cast<const Shape*>(object_.get());
}

const Tensor& AttrValue::AsTensor() const {
  Expect(AttrKind::kTensor, false);
  return *static_cast<const Tensor*>(object_.get());
}

const std::string& AttrValue::AsPlaceholder() const {
  Expect(AttrKind::kPlaceholder, false);
  return *static_cast<const std::string*>(object_.get());
}

const NamedFunction& AttrValue::AsFunction() const {
  Expect(AttrKind::kFunction, false);
  return *static_cast<const NamedFunction*>(object_.get());
}

const std::vector<std::string>& AttrValue::AsStrings() const {
  return List<std::string>(AttrKind::kString);
}
const std::vector<int64_t>& AttrValue::AsInts() const { return List<int64_t>(AttrKind::kInt); }
const std::vector<float>& AttrValue::AsFloats() const { return List<float>(AttrKind::kFloat); }
const std::vector<bool>& AttrValue::AsBools() const { return List<bool>(AttrKind::kBool); }
const std::vector<DType>& AttrValue::AsTypes() const { return List<DType>(AttrKind::kType); }
const std::vector<Shape>& AttrValue::AsShapes() const { return List<Shape>(AttrKind::kShape); }
const std::vector<Tensor>& AttrValue::AsTensors() const { return List<Tensor>(AttrKind::kTensor); }
const std::vector<NamedFunction>& AttrValue::AsFunctions() const {
  return List<NamedFunction>(AttrKind::kFunction);
}

// NOLINTNEXTLINE(misc-no-recursion): decoding bounds how deep attributes nest.
bool AttrValue::operator==(const AttrValue& other) const {
  if (is_list_ != other.is_list_ || list_size_ != other.list_size_) return false;
  if (is_list_ && list_size_ == 0) return true;
  if (kind_ != other.kind_ || bits_ != other.bits_) return false;
  if (object_ == other.object_) return true;
  switch (kind_) {
    case AttrKind::kString:
      return is_list_ ? AsStrings() == other.AsStrings() : AsString() == other.AsString();
    case AttrKind::kInt: return AsInts() == other.AsInts();
    case AttrKind::kFloat:
      return std::ranges::equal(AsFloats(), other.AsFloats(), {}, BitsOf, BitsOf);
    case AttrKind::kBool: return AsBools() == other.AsBools();
    case AttrKind::kType: return AsTypes() == other.AsTypes();
    case AttrKind::kShape:
      return is_list_ ? AsShapes() == other.AsShapes() : AsShape() == other.AsShape();
    case AttrKind::kTensor:
      return is_list_ ? std::ranges::equal(AsTensors(), other.AsTensors(), &Tensor::IsIdenticalTo)
                      : AsTensor().IsIdenticalTo(other.AsTensor());
    case AttrKind::kPlaceholder: return AsPlaceholder() == other.AsPlaceholder();
    case AttrKind::kFunction:
      if (!is_list_) return AsFunction() == other.AsFunction();
      for (size_t i = 0; i < AsFunctions().size(); ++i) {
        if (AsFunctions()[i] != other.AsFunctions()[i]) return false;
      }
      return true;
  }
  return false;
}

Attrs::Attrs(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) Set(name, value);
}

void Attrs::Set(std::string_view name, AttrValue value) {
  const auto place = std::ranges::lower_bound(entries_, name, std::less<>(), &Entry::first);
  if (place != entries_.end() && place->first == name) {
    place->second = std::move(value);
  } else {
    entries_.emplace(place, name, std::move(value));
  }
}

void Attrs::Erase(std::string_view name) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.first == name; });
}

// NOLINTNEXTLINE(misc-no-recursion): decoding bounds how deep attributes nest.
bool Attrs::operator==(const Attrs& other) const {
  if (size() != other.size()) return false;
  for (size_t i = 0; i < size(); ++i) {
    const auto& [name, value] = other.entries_[i];
    if (entries_[i].first != name || entries_[i].second != value) return false;
  }
  return true;
}

const AttrValue* Attrs::Find(std::string_view name) const {
  for (const auto& [key, value] : entries_) {
    if (key == name) return &value;
  }
  return nullptr;
}

const AttrValue& Attrs::at(std::string_view name) const {
  const AttrValue* value = Find(name);
  if (value == nullptr) throw InvalidArgument("No attr named '", name, "'");
  return *value;
}

}  // namespace headrace
