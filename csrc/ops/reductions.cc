// Reductions and scans along axes.
#include <optional>
#include <string_view>
#include <utility>

#include "graph/op_registry.h"
#include "graph/shape_context.h"

namespace headrace {
namespace {

// An axis may be named more than once.
Shape ReducedShape(const Shape& input, const Dims& axes, bool keep_dims) {
  Dims is_reduced(input.dims().size());
  for (const int64_t axis : axes) is_reduced[CanonicalAxis(axis, input.rank())] = 1;
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (is_reduced[axis] == 0) {
      dims.push_back(input.dim(axis));
    } else if (keep_dims) {
      dims.push_back(1);
    }
  }
  return Shape(std::move(dims));
}

void ReductionShape(ShapeContext& c) {
  c.input(1).WithRankAtMost(1);
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  const bool keep_dims = c.attr("keep_dims").AsBool();
  if (const std::optional<Dims> axes = c.input_ints(1)) {
    c.set_output(0, ReducedShape(input, *axes, keep_dims));
  } else if (keep_dims) {
    c.set_output(0, Shape::UnknownOfRank(input.rank()));
  }
}

// An empty axis is the binder's to refuse, because TensorFlow fails only when the op is run.
void ArgReductionShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  const Shape input = c.input(0).WithRankAtLeast(1);
  if (!input.has_rank()) return;
  const std::optional<int64_t> axis = c.input_int(1);
  c.set_output(0,
               axis ? ReducedShape(input, {*axis}, false) : Shape::UnknownOfRank(input.rank() - 1));
}

// So is an axis that is out of range.
void ScanShape(ShapeContext& c) {
  c.input(1).WithRank(0);
  UnchangedShape(c);
}

OpDef& Reduction(OpRegistry& ops, std::string_view name, std::string_view type) {
  return ops.Add(name)
      .Input(StrCat("input: ", type))
      .Input("reduction_indices: Tidx", InputUse::kHost)
      .Output(StrCat("output: ", type))
      .Attr("keep_dims: bool = false")
      .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
      .Is(Trait::kViewWhenSameSize)
      .Infer(ReductionShape);
}

OpDef& Scan(OpRegistry& ops, std::string_view name) {
  return ops.Add(name)
      .Input("x: T")
      .Input("axis: Tidx", InputUse::kHost)
      .Output("out: T")
      .Attr("exclusive: bool = false")
      .Attr("reverse: bool = false")
      .TypeAttr("T", kNumberTypes)
      .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
      .Infer(ScanShape);
}

void DefineOps(OpRegistry& ops) {
  for (const char* name : {"Sum", "Mean", "Prod", "Max", "Min"})
    Reduction(ops, name, "T").TypeAttr("T", kNumberTypes);
  for (const char* name : {"All", "Any"}) Reduction(ops, name, "bool").NotDifferentiable();
  for (const char* name : {"ArgMax", "ArgMin"}) {
    ops.Add(name)
        .Input("input: T")
        .Input("dimension: Tidx", InputUse::kHost)
        .Output("output: output_type")
        .TypeAttr("T", kNumberTypes)
        .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
        .TypeAttr("output_type", kIndexTypes, DType::kInt64)
        .Infer(ArgReductionShape)
        .NotDifferentiable();
  }
  Scan(ops, "Cumsum");
  Scan(ops, "Cumprod");
  ops.Add("L2Loss")
      .Input("t: T")
      .Output("output: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(ScalarShapes);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
