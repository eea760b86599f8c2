// A node's attributes.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/tensor.h"

namespace headrace {

struct FunctionDef;
struct NamedFunction;

enum class AttrKind : uint8_t {
  kString,
  kInt,
  kFloat,
  kBool,
  kType,
  kShape,
  kTensor,
  kPlaceholder,  // in a function's body, stands for one of the function's own attributes
  kFunction,
};

// "string", "int", "float", "bool", "type", "shape", "tensor", "placeholder" or "func".
std::string_view AttrKindName(AttrKind kind);

// An immutable value or list of values. An accessor for the wrong kind throws InvalidArgument.
// An empty list has no kind on the wire, so it reads as a list of any kind.
class AttrValue {
 public:
  AttrValue(std::string value);
  AttrValue(const char* value) : AttrValue(std::string(value)) {}
  AttrValue(int64_t value);
  AttrValue(int value) : AttrValue(int64_t{value}) {}
  AttrValue(float value);
  AttrValue(bool value);
  AttrValue(DType value);
  AttrValue(Shape value);
  AttrValue(Tensor value);
  AttrValue(NamedFunction value);
  AttrValue(std::vector<std::string> values);
  AttrValue(std::vector<int64_t> values);
  AttrValue(std::vector<float> values);
  AttrValue(std::vector<bool> values);
  AttrValue(std::vector<DType> values);
  AttrValue(std::vector<Shape> values);
  AttrValue(std::vector<Tensor> values);
  AttrValue(std::vector<NamedFunction> values);
  static AttrValue Placeholder(std::string name);

  AttrKind kind() const { return kind_; }
  bool is_list() const { return is_list_; }
  size_t list_size() const { return list_size_; }

  const std::string& AsString() const;
  int64_t AsInt() const;
  float AsFloat() const;
  bool AsBool() const;
  DType AsType() const;
  const Shape& AsShape() const;
  const Tensor& AsTensor() const;
  const std::string& AsPlaceholder() const;
  const NamedFunction& AsFunction() const;
  const std::vector<std::string>& AsStrings() const;
  const std::vector<int64_t>& AsInts() const;
  const std::vector<float>& AsFloats() const;
  const std::vector<bool>& AsBools() const;
  const std::vector<DType>& AsTypes() const;
  const std::vector<Shape>& AsShapes() const;
  const std::vector<Tensor>& AsTensors() const;
  const std::vector<NamedFunction>& AsFunctions() const;

  bool operator==(const AttrValue& other) const;

 private:
  template <typename T>
  AttrValue(AttrKind kind, std::vector<T> values);
  template <typename T>
  const std::vector<T>& List(AttrKind kind) const;
  void Expect(AttrKind kind, bool list) const;

  AttrKind kind_;
  bool is_list_ = false;
  size_t list_size_ = 0;
  int64_t bits_ = 0;                    // an int, float, bool or type
  std::shared_ptr<const void> object_;  // anything else
};

// Values by name, in the order of their names.
class Attrs {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  Attrs() = default;
  Attrs(std::initializer_list<Entry> entries);

  void Set(std::string_view name, AttrValue value);
  void Erase(std::string_view name);
  const AttrValue* Find(std::string_view name) const;
  // Throws InvalidArgument if there is none.
  const AttrValue& at(std::string_view name) const;

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool operator==(const Attrs& other) const;

 private:
  std::vector<Entry> entries_;
};

// The value of a `func` attribute: see graph/function.h.
struct NamedFunction {
  std::string name;
  Attrs attrs;
  // Filled in from the graph's library when a node is added, so a kernel needs nothing else.
  std::shared_ptr<const FunctionDef> definition;

  bool operator==(const NamedFunction& other) const {  // NOLINT(misc-no-recursion)
    return name == other.name && attrs == other.attrs;
  }
};

}  // namespace headrace
