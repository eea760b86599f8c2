// Comparisons, boolean logic, selection and casts.
#include <algorithm>
#include <string_view>
#include <utility>

#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/math_types.h"
#include "ops/terms.h"

namespace headrace {
namespace {

// Without `incompatible_shape_error`, operands that do not broadcast give one verdict for all.
void EqualityShape(ShapeContext& c) {
  if (!c.attr("incompatible_shape_error").AsBool()) {
    for (int axis = -std::min(c.input(0).rank(), c.input(1).rank()); axis < 0; ++axis) {
      const int64_t x = c.input(0).dim(axis);
      const int64_t y = c.input(1).dim(axis);
      if (x == 1 || y == 1) continue;
      if (x == kUnknownDim || y == kUnknownDim) return;
      if (x != y) {
        c.set_output(0, {});
        return;
      }
    }
  }
  BroadcastShape(c);
}

// That verdict depends on no element.
Shape AlignComparands(const NodeInfo& /*node*/, int /*index*/, const Shape& input,
                      const Shape& output) {
  return output.is_scalar() ? output : input;
}

// A condition is a scalar, has the shape of the branches, or picks whole rows of them.
void SelectShape(ShapeContext& c) {
  const Shape& condition = c.input(0);
  Shape result = c.input(1).Merge(c.input(2));
  if (condition.rank() == 1 && result.rank() > 1) {
    MergeDims(condition.dim(0), result.dim(0));
  } else if (condition.rank() > 0 && result.has_rank()) {
    result = result.Merge(condition);
  }
  c.set_output(0, std::move(result));
}

Shape AlignRowCondition(const NodeInfo& /*node*/, int index, const Shape& input,
                        const Shape& output) {
  if (index != 0 || input.rank() != 1) return input;
  return Shape(Dims(output.dims().size(), 1)).WithDim(0, input.dim(0));
}

void SelectGradient(GradientContext& c) {
  const Output zeros = ZerosLike(c, c.input(1));
  c.set(1, c.Op("Select", {c.input(0), c.grad(), zeros}));
  c.set(2, c.Op("Select", {c.input(0), zeros, c.grad()}));
}

void SelectV2Gradient(GradientContext& c) {
  const Output zero = GradTerm(c).Constant(0);
  const Output result_shape = ShapeOf(c, c.output());
  const auto set_branch = [&](int branch, Output if_true, Output if_false) {
    const Output shape = ShapeOf(c, c.input(branch));
    const Output axes = c.Op("BroadcastGradientArgs", {shape, result_shape});
    c.set(branch, SumToShape({c, c.Op("SelectV2", {c.input(0), if_true, if_false})}, axes, shape));
  };
  set_branch(1, c.grad(), zero);
  set_branch(2, zero, c.grad());
}

void CastGradient(GradientContext& c) {
  const DType source = c.attr("SrcT").AsType();
  if (!kInexactTypes.contains(source) || !kInexactTypes.contains(c.attr("DstT").AsType())) return;
  c.set(0, GradTerm(c).WithValues(CastTo(c, c.raw_grad().values, source)).value());
}

OpDef& Comparison(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Input("y: T")
      .Output("z: bool")
      .TypeAttr("T", types)
      .Is(Trait::kElementwise)
      .Infer(BroadcastShape)
      .NotDifferentiable();
}

OpDef& Selection(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("condition: bool")
      .Input("t: T")
      .Input("e: T")
      .Output("output: T")
      .Attr("T: type")
      .Is(Trait::kElementwise);
}

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"Less", "LessEqual", "Greater", "GreaterEqual"}) {
    Comparison(ops, name, kRealTypes);
  }
  for (const char* name : {"Equal", "NotEqual"}) {
    Comparison(ops, name, kPlainTypes | DTypeSet{DType::kString})
        .Attr("incompatible_shape_error: bool = true")
        .Is(Trait::kStaticValue)
        .Infer(EqualityShape)
        .AlignOperands(AlignComparands);
  }
  Comparison(ops, "ApproximateEqual", kFloatTypes)
      .Attr("tolerance: float = 0.00001")
      .Infer(MergedShape);
  for (const char* name : {"IsNan", "IsInf", "IsFinite"}) {
    ops.Add(name)
        .Input("x: T")
        .Output("y: bool")
        .TypeAttr("T", kFloatTypes)
        .Is(Trait::kElementwise)
        .Infer(UnchangedShape)
        .NotDifferentiable();
  }
  for (const char* name : {"LogicalAnd", "LogicalOr"}) {
    ops.Add(name)
        .Input("x: bool")
        .Input("y: bool")
        .Output("z: bool")
        .Is(Trait::kElementwise)
        .Infer(BroadcastShape)
        .NotDifferentiable();
  }
  ops.Add("LogicalNot")
      .Input("x: bool")
      .Output("y: bool")
      .Is(Trait::kElementwise)
      .Infer(UnchangedShape)
      .NotDifferentiable();

  Selection(ops, "Select")
      .Infer(SelectShape)
      .AlignOperands(AlignRowCondition)
      .Gradient(SelectGradient);
  Selection(ops, "SelectV2").Infer(BroadcastShape).Gradient(SelectV2Gradient);

  ops.Add("Cast")
      .Input("x: SrcT")
      .Output("y: DstT")
      .Attr("SrcT: type")
      .Attr("DstT: type")
      .Attr("Truncate: bool = false")
      .Is(Trait::kElementwise)
      .Is(Trait::kStaticValue)
      .Infer(UnchangedShape)
      .Gradient(CastGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
