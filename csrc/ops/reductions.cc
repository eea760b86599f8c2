// Reductions and scans along axes.
#include "ops/reductions.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "graph/expansion.h"
#include "graph/idioms.h"
#include "graph/op_registry.h"
#include "ops/terms.h"

namespace headrace {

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

Output KeptShape(const Builder& b, Output input_shape, Output axes) {
  const Output rank = SizeOf(b, input_shape);
  const Output wrapped =
      b.Op("FloorMod", {b.Op("AddV2", {CastTo(b, axes, DType::kInt32), rank}), rank});
  const Output ones = b.Op("Fill", {ShapeOf(b, wrapped), b.Int(1)});
  return b.Op("DynamicStitch",
              {b.Op("Range", {b.Int(0), rank, b.Int(1)}), wrapped, input_shape, ones});
}

namespace {

// An axis may be named more than once.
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

// A quotient of sizes, which is zero where both are.
Output DivideSizes(const Builder& b, Output x, Output y) {
  return b.Op("FloorDiv", {x, b.Op("Maximum", {y, b.Int(1)})});
}

Output ProductOf(const Builder& b, Output sizes) { return b.Op("Prod", {sizes, b.Ints({0})}); }

Output Spread(const GradientContext& c, Output kept_shape, Output multiples) {
  return c.Op("Tile", {c.Op("Reshape", {c.grad(), kept_shape}), multiples});
}

Output SpreadOverShape(const GradientContext& c, Output input_shape) {
  const Output kept_shape = KeptShape(c, input_shape, c.input(1));
  return Spread(c, kept_shape, DivideSizes(c, input_shape, kept_shape));
}

Output SpreadOverKnownShape(const GradientContext& c, const Shape& input, const Dims& axes) {
  const Dims kept = ReducedShape(input, axes, true).dims();
  // Nothing uses these nodes, but they count towards later seeds. TensorFlow takes an empty list
  // of axes for floats, and casts it.
  if (c.graph().IsFirstUse(StrCat("reduction ", input, axes))) {
    KeptShape(c, c.Ints(input.dims()), c.Ints(axes, axes.empty() ? DType::kInt64 : DType::kInt32));
    DivideSizes(c, c.Ints(input.dims()), c.Ints(kept));
  }
  Dims multiples = input.dims();
  for (size_t i = 0; i < kept.size(); ++i) multiples[i] /= std::max<int64_t>(kept[i], 1);
  return Spread(c, c.Ints(kept), c.Ints(multiples));
}

bool ListsEveryAxisInOrder(const Tensor& axes, int rank) {
  if (axes.shape() != Shape{rank}) return false;
  int64_t expected = 0;
  return std::ranges::all_of(axes.ToInts(), [&](int64_t axis) { return axis == expected++; });
}

// Repeats the gradient of a reduction along the axes that were reduced.
Output SpreadOverInput(const GradientContext& c) {
  const Shape& input = c.input(0).shape();
  const Tensor axes = input.has_rank() ? c.graph().StaticValue(c.input(1)) : Tensor();
  if (axes.present() && ListsEveryAxisInOrder(axes, input.rank())) {
    return Spread(c, c.Ints(Dims(input.dims().size(), 1)), ShapeOf(c, c.input(0)));
  }
  if (axes.present() && input.is_known()) return SpreadOverKnownShape(c, input, axes.ToInts());
  return SpreadOverShape(c, ShapeOf(c, c.input(0)));
}

void SumGradient(GradientContext& c) { c.set(0, SpreadOverInput(c)); }

// How many elements of the input go into one of the output.
Output GroupSize(const GradientContext& c, DType dtype) {
  const Shape& input = c.input(0).shape();
  const Shape& output = c.output().shape();
  if (input.is_known() && output.is_known()) {
    const int64_t size = input.num_elements() / std::max<int64_t>(output.num_elements(), 1);
    return c.Scalar(static_cast<double>(size), dtype);
  }
  const Output input_size = ProductOf(c, ShapeOf(c, c.input(0)));
  return CastTo(c, DivideSizes(c, input_size, ProductOf(c, ShapeOf(c, c.output()))), dtype);
}

void MeanGradient(GradientContext& c) {
  c.set(0, c.Op("RealDiv", {SpreadOverInput(c), GroupSize(c, GradTerm(c).dtype())}));
}

// Elements that tie share the gradient equally.
void ExtremumGradient(GradientContext& c) {
  const Term kept_shape(c, KeptShape(c, ShapeOf(c, c.input(0)), c.input(1)));
  const auto kept = [&](const Term& reduced) { return Call("Reshape", {reduced, kept_shape}); };
  const Term is_extreme = Call("Equal", {kept(OutputTerm(c)), InputTerm(c, 0)});
  const Term winners(c, CastTo(c, is_extreme, GradTerm(c).dtype()));
  c.set(0, winners / kept(Call("Sum", {winners, InputTerm(c, 1)})) * kept(GradTerm(c)));
}

// For each element, the product of the others in its group. Scans from both ends find it with no
// division, so zeros do no harm. They run down a matrix that has one group in each column.
Term ProductOfOthers(const GradientContext& c, Output shape) {
  const Output rank = RankOf(c, c.input(0));
  const Output axes = CastTo(c, c.Op("Reshape", {c.input(1), c.Ints({-1})}), DType::kInt32);
  const Output reduced = c.Op("FloorMod", {c.Op("AddV2", {axes, rank}), rank});
  const Output others = c.Op("ListDiff", {c.Op("Range", {c.Int(0), rank, c.Int(1)}), reduced});
  const Output order = c.Op("ConcatV2", {reduced, others, c.Int(0)});
  const auto size_along = [&](Output some_axes) {
    return ProductOf(c, c.Op("GatherV2", {shape, some_axes, c.Int(0)}));
  };
  const Output permuted = c.Op("Transpose", {c.input(0), order});
  const Output matrix =
      c.Op("Reshape", {permuted, c.Op("Pack", {size_along(reduced), size_along(others)})});
  const auto scan = [&](bool reverse) {
    return Conjugate(
        {c, c.Op("Cumprod", {matrix, c.Int(0)}, {{"exclusive", true}, {"reverse", reverse}})});
  };
  const Output products = c.Op("Reshape", {scan(false) * scan(true), ShapeOf(c, permuted)});
  return {c, c.Op("Transpose", {products, c.Op("InvertPermutation", {order})})};
}

void ProdGradient(GradientContext& c) {
  const Output shape = ShapeOf(c, c.input(0));
  const Term spread(c, SpreadOverShape(c, shape));
  c.set(0, c.Op("Reshape", {spread * ProductOfOthers(c, shape), shape}));
}

// Runs a scan in the current node's direction, or against it.
Term Scanned(const GradientContext& c, std::string_view op, const Term& x, bool backwards) {
  return Call(
      op, {x, InputTerm(c, 1)},
      {{"exclusive", c.attr("exclusive")}, {"reverse", c.attr("reverse").AsBool() != backwards}});
}

void CumsumGradient(GradientContext& c) { c.set(0, Scanned(c, "Cumsum", GradTerm(c), true)); }

// As in TensorFlow, this is NaN where the input is zero.
void CumprodGradient(GradientContext& c) {
  const Term x = Conjugate(InputTerm(c, 0));
  c.set(0, Scanned(c, "Cumsum", Scanned(c, "Cumprod", x, false) * GradTerm(c), true) / x);
}

// Each input takes the share exp(x - y) of the gradient of every y that includes it. Those sums are
// taken among logarithms, one sign at a time, since exp(x) and exp(-y) could overflow.
void CumulativeLogsumexpGradient(GradientContext& c) {
  const auto from_positive = [&](const Term& dy) {
    const Term log_dy = Call("SelectV2", {Call("Greater", {dy, dy.Constant(0)}), Call("Log", {dy}),
                                          dy.Constant(-std::numeric_limits<double>::infinity())});
    const Term sums = Scanned(c, "CumulativeLogsumexp", log_dy - OutputTerm(c), true);
    return Call("Exp", {sums + InputTerm(c, 0)});
  };
  c.set(0, from_positive(GradTerm(c)) - from_positive(-GradTerm(c)));
}

// Squares would soon overflow a short float or an integer.
void ExpandEuclideanNorm(ExpansionContext& c) {
  const DType dtype = c.attr("T").AsType();
  const DType wide = kIntegerTypes.contains(dtype) ? DType::kFloat64
                     : SizeOf(dtype) == 2          ? DType::kFloat32
                                                   : dtype;
  const Term x(c, CastTo(c, c.input(0), wide));
  const Output sum =
      c.Op("Sum", {x * Conjugate(x), c.input(1)}, {{"keep_dims", c.attr("keep_dims")}});
  c.set(0, CastTo(c, c.Op("Sqrt", {sum}), dtype));
}

void L2LossGradient(GradientContext& c) { c.set(0, InputTerm(c, 0) * GradTerm(c)); }

OpDef& AlongAxes(OpRegistry& ops, std::string_view name, std::string_view type) {
  return ops.Add(name)
      .Input(StrCat("input: ", type))
      .Input("reduction_indices: Tidx", InputUse::kHost)
      .Output(StrCat("output: ", type))
      .Attr("keep_dims: bool = false")
      .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
      .Infer(ReductionShape);
}

// One that leaves a lone element as it is.
OpDef& Reduction(OpRegistry& ops, std::string_view name, std::string_view type) {
  return AlongAxes(ops, name, type).Is(Trait::kViewWhenSameSize);
}

OpDef& Scan(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("x: T")
      .Input("axis: Tidx", InputUse::kHost)
      .Output("out: T")
      .Attr("exclusive: bool = false")
      .Attr("reverse: bool = false")
      .TypeAttr("T", types)
      .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
      .Infer(ScanShape);
}

void DefineOps(OpRegistry& ops) {
  Reduction(ops, "Sum", "T").TypeAttr("T", kNumberTypes).Gradient(SumGradient);
  Reduction(ops, "Mean", "T").TypeAttr("T", kNumberTypes).Gradient(MeanGradient);
  Reduction(ops, "Prod", "T").TypeAttr("T", kNumberTypes).Gradient(ProdGradient);
  Reduction(ops, "Max", "T").TypeAttr("T", kNumberTypes).Gradient(ExtremumGradient);
  Reduction(ops, "Min", "T").TypeAttr("T", kNumberTypes).Gradient(ExtremumGradient);
  AlongAxes(ops, "EuclideanNorm", "T")
      .TypeAttr("T", kRealTypes | kComplexTypes)
      .Expand(ExpandEuclideanNorm)
      .NotDifferentiable();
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
  Scan(ops, "Cumsum", kNumberTypes).Gradient(CumsumGradient);
  Scan(ops, "Cumprod", kNumberTypes).Gradient(CumprodGradient);
  Scan(ops, "CumulativeLogsumexp", kFloatTypes).Gradient(CumulativeLogsumexpGradient);
  ops.Add("L2Loss")
      .Input("t: T")
      .Output("output: T")
      .TypeAttr("T", kFloatTypes)
      .Infer(ScalarShapes)
      .Gradient(L2LossGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
