// Reducing the rows that share a segment id. The Segment ops take sorted ids, the UnsortedSegment
// ops take any and drop the negative ones, and the SparseSegment ops gather their rows first.
#include <string_view>

#include "ops/array_support.h"
#include "ops/math_types.h"
#include "ops/terms.h"

namespace headrace {
namespace {

using array::Gather;

// Ids that do not fit the rows are the binder's to refuse: TensorFlow fails only when it runs.
void SortedShape(ShapeContext& c) {
  c.input(1).WithRank(1);
  c.set_output(0, Shape{kUnknownDim}.Concat(c.input(0).WithRankAtLeast(1).Slice(1)));
}

void UnsortedShape(ShapeContext& c) {
  const Shape rows = {array::SizeInput(c, 2, "The number of segments")};
  c.set_output(0, rows.Concat(array::ShapeAfter(c.input(0), c.input(1))));
}

void SparseShape(ShapeContext& c) {
  c.input(1).WithRank(1).Merge(c.input(2));
  const Shape rows = {c.num_inputs() > 3 ? array::SizeInput(c, 3, "The number of rows")
                                         : kUnknownDim};
  c.set_output(0, rows.Concat(c.input(0).WithRankAtLeast(1).Slice(1)));
}

// `x`, with as many axes of size 1 appended as give it the rank of `like`.
Output WithRankOf(const Builder& b, Output x, Output like) {
  if (x.shape().has_rank() && like.shape().has_rank()) {
    while (x.shape().rank() < like.shape().rank()) x = array::ExpandDims(b, x, -1);
    return x;
  }
  const Output missing = b.Op("Sub", {RankOf(b, like), RankOf(b, x)});
  return b.Op("Reshape",
              {x, array::Concat(b, {ShapeOf(b, x), Filled(b, missing, DType::kInt32, 1)})});
}

bool IsSorted(const GradientContext& c) { return c.num_inputs() == 2; }

// Reduces `rows` over the segments of the current node.
Term Reduce(const GradientContext& c, std::string_view reduction, const Term& rows) {
  if (IsSorted(c)) return Call(StrCat("Segment", reduction), {rows, InputTerm(c, 1)});
  return Call(StrCat("UnsortedSegment", reduction), {rows, InputTerm(c, 1), InputTerm(c, 2)});
}

// Gives each row the value of its segment, or zero if it was dropped.
Term Spread(const GradientContext& c, const Term& segments) {
  const Output ids = c.input(1);
  if (IsSorted(c)) return {c, Gather(c, segments, ids)};
  const Output rows = Gather(c, segments, c.Op("Maximum", {ids, ZerosLike(c, ids)}));
  const Output kept = WithRankOf(c, c.Op("GreaterEqual", {ids, c.Int(0, ids.dtype())}), rows);
  const Output mask = c.Op("LogicalAnd", {kept, Filled(c, ShapeOf(c, rows), DType::kBool, 1)});
  return {c, c.Op("Select", {mask, rows, ZerosLike(c, rows)})};
}

// One where `condition` holds, in the dtype of the data.
Term Indicator(const GradientContext& c, const Term& condition) {
  return {c, CastTo(c, condition, GradTerm(c).dtype())};
}

void SumGradient(GradientContext& c) { c.set(0, Spread(c, GradTerm(c))); }

void MeanGradient(GradientContext& c) {
  const Term ones(c, Filled(c, ShapeOf(c, c.input(1)), GradTerm(c).dtype(), 1));
  const Term sizes(c, WithRankOf(c, Spread(c, Reduce(c, "Sum", ones)), c.input(0)));
  c.set(0, Spread(c, GradTerm(c)) / sizes);
}

// Elements that tie share the gradient equally.
void ExtremumGradient(GradientContext& c) {
  const Term wins = Call("Equal", {InputTerm(c, 0), Spread(c, OutputTerm(c))});
  const Term share = Call("DivNoNan", {GradTerm(c), Reduce(c, "Sum", Indicator(c, wins))});
  c.set(0, Call("SelectV2", {wins, Spread(c, share), share.Constant(0)}));
}

// The product of an element's fellows is found without dividing by zero.
void ProdGradient(GradientContext& c) {
  const Term x = Conjugate(InputTerm(c, 0));
  const Term zero = x.Constant(0);
  const Term is_zero = Indicator(c, Call("Equal", {x, zero}));
  const Term nonzero = x + is_zero;
  const Term fellow_zeros = Spread(c, Reduce(c, "Sum", is_zero)) - is_zero;
  const Term dx = Spread(c, GradTerm(c) * Reduce(c, "Prod", nonzero)) / nonzero;
  c.set(0, Call("SelectV2", {Call("Equal", {fellow_zeros, zero}), dx, zero}));
}

Output RowsOfData(const GradientContext& c) { return array::Element(c, ShapeOf(c, c.input(0)), 0); }

void SparseSumGradient(GradientContext& c) {
  c.set(0,
        c.Op("UnsortedSegmentSum", {Gather(c, c.grad(), c.input(2)), c.input(1), RowsOfData(c)}));
}

// An average and its Grad op are linear maps, and each is the transpose of the other.
void SetTransposedGradient(GradientContext& c, std::string_view op) {
  c.set(0, c.Op(op, {c.grad(), c.input(1), c.input(2), RowsOfData(c)}));
}

OpDef& Dense(OpRegistry& ops, std::string_view name, DTypeSet types) {
  return ops.Add(name)
      .Input("data: T")
      .Input("segment_ids: Tindices")
      .Output("output: T")
      .TypeAttr("T", types)
      .TypeAttr("Tindices", kIndexTypes);
}

OpDef& WithNumSegments(OpDef& op) {
  return op.Input("num_segments: Tnumsegments", InputUse::kHost)
      .TypeAttr("Tnumsegments", kIndexTypes, DType::kInt32);
}

void AddSortedAndUnsorted(OpRegistry& ops, std::string_view reduction, DTypeSet types,
                          GradientFn gradient) {
  Dense(ops, StrCat("Segment", reduction), types).Infer(SortedShape).Gradient(gradient);
  WithNumSegments(Dense(ops, StrCat("UnsortedSegment", reduction), types))
      .Infer(UnsortedShape)
      .Gradient(gradient);
}

OpDef& Sparse(OpRegistry& ops, std::string_view suffix, std::string_view data, DTypeSet types) {
  return ops.Add(StrCat("SparseSegment", suffix))
      .Input(StrCat(data, ": T"))
      .Input("indices: Tidx")
      .Input("segment_ids: int32")
      .Output("output: T")
      .TypeAttr("T", types)
      .TypeAttr("Tidx", kIndexTypes, DType::kInt32)
      .Infer(SparseShape);
}

void AddSparse(OpRegistry& ops, std::string_view reduction, DTypeSet types, GradientFn gradient) {
  Sparse(ops, reduction, "data", types).Gradient(gradient);
  WithNumSegments(Sparse(ops, StrCat(reduction, "WithNumSegments"), "data", types))
      .Gradient(gradient);
}

OpDef& SparseBackward(OpRegistry& ops, std::string_view suffix) {
  return Sparse(ops, suffix, "grad", kFloatTypes).Input("output_dim0: int32", InputUse::kHost);
}

void DefineOps(OpRegistry& ops) {
  AddSortedAndUnsorted(ops, "Sum", kNumberTypes, SumGradient);
  AddSortedAndUnsorted(ops, "Prod", kNumberTypes, ProdGradient);
  AddSortedAndUnsorted(ops, "Max", kRealTypes, ExtremumGradient);
  AddSortedAndUnsorted(ops, "Min", kRealTypes, ExtremumGradient);
  Dense(ops, "SegmentMean", kNumberTypes).Infer(SortedShape).Gradient(MeanGradient);

  AddSparse(ops, "Sum", kArithmeticTypes, SparseSumGradient);
  AddSparse(ops, "Mean", kFloatTypes,
            [](GradientContext& c) { SetTransposedGradient(c, "SparseSegmentMeanGrad"); });
  AddSparse(ops, "SqrtN", kFloatTypes,
            [](GradientContext& c) { SetTransposedGradient(c, "SparseSegmentSqrtNGrad"); });
  SparseBackward(ops, "MeanGrad").Gradient([](GradientContext& c) {
    SetTransposedGradient(c, "SparseSegmentMeanWithNumSegments");
  });
  SparseBackward(ops, "SqrtNGrad").Gradient([](GradientContext& c) {
    SetTransposedGradient(c, "SparseSegmentSqrtNWithNumSegments");
  });
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace
