// What an op is: its signature, traits, shape function and gradient.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/attr.h"

namespace headrace {

class ExpansionContext;
class GradientContext;
class ShapeContext;
struct NodeInfo;

// Facts about an op that passes rely on. No pass keeps a list of op names.
enum class Trait : uint8_t {
  // Has an effect, or a result that its inputs do not fix. Never folded, merged or dropped.
  kStateful,
  // May wait for another run or device: see KernelContext::Await. Implies kStateful.
  kBlocking,
  // Has one output, each element of which depends on the same element of the broadcast inputs.
  kElementwise,
  // Its one output is its last input and something more, which it can add in place.
  kAccumulates,
  // Its one output has the elements of input 0, in their order. It needs no kernel.
  kView,
  // Is a view whenever its one output has as many elements as input 0, as Sum and Tile are.
  kViewWhenSameSize,
  // Its output is its attribute `value`. It needs no kernel.
  kConstant,
  // Names a variable: VariableV2 and VarHandleOp. It needs no kernel.
  kVariable,
  // Has no value unless it is fed. It needs no kernel.
  kMustBeFed,
  // Exists to be fed, so graph construction never takes its value for a constant.
  kFeedPoint,
  // tf.get_static_value sees through it. That decides how many nodes some calls add.
  kStaticValue,
  // Runs even when an input is absent, which its kernel sees as a null pointer.
  kAcceptsAbsent,
};

// How an op uses an input.
enum class InputUse : uint8_t {
  kData,
  // Its value, and not only its shape, is needed to size the outputs or to bind the kernel.
  kHost,
  // A ref or a handle, whose variable's value the kernel receives as an ordinary input.
  kReadVariable,
  // A ref or a handle, whose variable the kernel changes in place.
  kUpdateVariable,
  // The same, but the variable takes the value, and perhaps the shape, of the next input.
  kAssignVariable,
};

struct ArgDef {
  std::string name;
  DType dtype = DType::kInvalid;  // unless an attribute gives it
  std::string type_attr;
  std::string number_attr;     // makes the argument a list of one dtype
  std::string type_list_attr;  // makes it a list of several
  bool is_ref = false;
  InputUse use = InputUse::kData;

  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }
  // How many tensors the argument stands for in a node with these attributes.
  int Count(const Attrs& attrs) const;
};

struct AttrDef {
  std::string name;
  AttrKind kind = AttrKind::kString;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  std::optional<int64_t> minimum;  // of an int, or of a list's length
  DTypeSet allowed_types;          // empty allows any
  std::vector<std::string> allowed_strings;
};

// Sets the outputs' shapes, and throws if the inputs do not fit. It runs when a node is added, on
// what is known then, and again before a kernel is bound, on exact shapes and kHost values. So it
// is also the kernel's validation, and must then check everything that the kernel relies on.
using ShapeFn = void (*)(ShapeContext&);
// Adds the nodes that compute the inputs' gradients from the outputs'.
using GradientFn = void (*)(GradientContext&);
// Adds the nodes that compute the outputs, for an op that has no kernel: see expansion.h.
using ExpansionFn = void (*)(ExpansionContext&);
// For an elementwise op that does not align its operands as NumPy does: the shape under which
// `input` broadcasts to `output`.
using OperandShapeFn = Shape (*)(const NodeInfo& node, int index, const Shape& input,
                                 const Shape& output);

// Built by chaining, with TensorFlow's notation for signatures:
//
//   ops.Add("ConcatV2")
//       .Input("values: N * T").Input("axis: Tidx", InputUse::kHost).Output("output: T")
//       .Attr("N: int >= 2").Attr("T: type").Attr("Tidx: {int32, int64} = int32")
//       .Infer(ConcatShape).Gradient(ConcatGradient);
//
// An argument is "x: float", "x: T", "x: N * T" or "x: Ref(T)"; T may be a list(type). Defaults
// are written as in: -1, 0.5, true, 'SAME', int32, [1, 1], and for a shape [2, -1] or unknown.
class OpDef {
 public:
  explicit OpDef(std::string name) : name_(std::move(name)) {}

  OpDef& Input(std::string_view spec, InputUse use = InputUse::kData);
  OpDef& Output(std::string_view spec);
  OpDef& Attr(std::string_view spec);
  OpDef& TypeAttr(std::string_view name, DTypeSet allowed, DType fallback = DType::kInvalid);
  OpDef& Is(Trait trait);
  OpDef& Infer(ShapeFn function);
  OpDef& Gradient(GradientFn function);
  // Gradients stop here. With neither this nor Gradient, asking for one is an error.
  OpDef& NotDifferentiable();
  OpDef& Expand(ExpansionFn function);
  OpDef& AlignOperands(OperandShapeFn function);

  const std::string& name() const { return name_; }
  const std::vector<ArgDef>& inputs() const { return inputs_; }
  const std::vector<ArgDef>& outputs() const { return outputs_; }
  const std::vector<AttrDef>& attrs() const { return attrs_; }
  const AttrDef* FindAttr(std::string_view name) const;
  bool has(Trait trait) const { return (traits_ >> static_cast<int>(trait) & 1U) != 0; }
  ShapeFn shape_function() const { return shape_function_; }
  GradientFn gradient_function() const { return gradient_function_; }
  bool stops_gradients() const { return stops_gradients_; }
  ExpansionFn expansion_function() const { return expansion_function_; }
  OperandShapeFn operand_shape_function() const { return operand_shape_function_; }

 private:
  void ResolveTypeLists();

  std::string name_;
  std::vector<ArgDef> inputs_;
  std::vector<ArgDef> outputs_;
  std::vector<AttrDef> attrs_;
  uint32_t traits_ = 0;
  ShapeFn shape_function_ = nullptr;
  GradientFn gradient_function_ = nullptr;
  bool stops_gradients_ = false;
  ExpansionFn expansion_function_ = nullptr;
  OperandShapeFn operand_shape_function_ = nullptr;
};

}  // namespace headrace
