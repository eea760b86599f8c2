// Ops that read or write the diagonals of matrices.
//
// Diagonal k lies k places above the main one. The V2 ops take one, or a band of them as the rows
// of a matrix: the highest first, and each padded on the right to the length of the longest.
#include <algorithm>

#include "ops/array_support.h"
#include "ops/math_types.h"
#include "ops/matrix_terms.h"

namespace headrace::linalg {
namespace {

struct Band {
  int64_t lowest = 0;
  int64_t highest = 0;

  // How many more rows and columns than its longest diagonal a matrix needs to hold it.
  int64_t extra_rows() const { return std::max<int64_t>(-highest, 0); }
  int64_t extra_columns() const { return std::max<int64_t>(lowest, 0); }
  // Of the diagonals of one matrix.
  Shape PackedShape(int64_t length) const {
    return lowest == highest ? Shape{length} : Shape{highest - lowest + 1, length};
  }
};

// The band that input `k` names, or the main diagonal for an op that lacks that input.
std::optional<Band> BandInput(ShapeContext& c, int k) {
  if (c.num_inputs() <= k) return Band{};
  c.input(k).WithRankAtMost(1);
  const std::optional<Dims> ends = c.input_ints(k);
  if (!ends) return std::nullopt;
  if (ends->empty() || ends->size() > 2 || (*ends)[0] > ends->back()) {
    throw InvalidArgument("k must be a diagonal, or the lowest and the highest, but is ", *ends);
  }
  return Band{(*ends)[0], ends->back()};
}

// The shape of the band's diagonals in these matrices.
Shape PackedShape(const Shape& matrices, const Band& band) {
  const int64_t rows = matrices.dim(-2);
  const int64_t columns = matrices.dim(-1);
  int64_t length = kUnknownDim;
  if (rows != kUnknownDim && columns != kUnknownDim) {
    for (const int64_t k : {band.lowest, band.highest}) {
      if (k != 0 && (k <= -rows || k >= columns)) {
        throw InvalidArgument("Matrices of shape ", matrices, " have no diagonal ", k);
      }
    }
    length = std::min(rows - band.extra_rows(), columns - band.extra_columns());
  }
  return matrices.Slice(0, -2).Concat(band.PackedShape(length));
}

void DiagShape(ShapeContext& c) {
  const Shape diagonal = c.input(0).WithRankAtLeast(1);
  c.set_output(0, diagonal.Concat(diagonal));
}

void DiagPartShape(ShapeContext& c) {
  const Shape& input = c.input(0);
  if (!input.has_rank()) return;
  if (input.rank() == 0 || input.rank() % 2 != 0) {
    throw InvalidArgument("The input's rank must be even and positive, but its shape is ", input);
  }
  c.set_output(0, input.Slice(0, input.rank() / 2).Merge(input.Slice(input.rank() / 2)));
}

void MatrixDiagShape(ShapeContext& c) {
  const Shape diagonal = c.input(0).WithRankAtLeast(1);
  c.set_output(0, diagonal.Concat({diagonal.dim(-1)}));
}

void MatrixDiagV2Shape(ShapeContext& c) {
  const Shape diagonals = c.input(0).WithRankAtLeast(1);
  const std::optional<Band> band = BandInput(c, 1);
  const std::optional<int64_t> given_rows = array::ScalarInput(c, 2);
  const std::optional<int64_t> given_columns = array::ScalarInput(c, 3);
  c.input(4).WithRank(0);
  if (!band) return;
  const int packed_rank = band->PackedShape(0).rank();
  const Shape batch = diagonals.WithRankAtLeast(packed_rank).Slice(0, -packed_rank);
  const int64_t length = diagonals.dim(-1);
  if (!given_rows || !given_columns || length == kUnknownDim) {
    c.set_output(0, batch.Concat(Shape::UnknownOfRank(2)));
    return;
  }
  // A size of -1 is the least that holds the band, and two of them make the matrices square.
  int64_t rows = *given_rows == -1 ? AddDims(length, band->extra_rows()) : *given_rows;
  int64_t columns = *given_columns == -1 ? AddDims(length, band->extra_columns()) : *given_columns;
  if (*given_rows == -1 && *given_columns == -1) rows = columns = std::max(rows, columns);
  const Shape matrices = batch.Concat({rows, columns});
  if (!PackedShape(matrices, *band).IsCompatibleWith(diagonals)) {
    throw InvalidArgument("Diagonals of shape ", diagonals, " do not fit matrices ", matrices);
  }
  c.set_output(0, matrices);
}

void MatrixDiagPartShape(ShapeContext& c) {
  const Shape matrices = c.input(0).WithRankAtLeast(2);
  if (c.num_inputs() > 2) c.input(2).WithRank(0);
  if (const auto band = BandInput(c, 1)) c.set_output(0, PackedShape(matrices, *band));
}

void MatrixSetDiagShape(ShapeContext& c) {
  Shape matrices = c.input(0).WithRankAtLeast(2);
  if (const auto band = BandInput(c, 2)) {
    const int packed_rank = band->PackedShape(0).rank();
    const Shape diagonals =
        PackedShape(matrices, *band).Merge(c.input(1).WithRankAtLeast(packed_rank));
    matrices = matrices.Merge(diagonals.Slice(0, -packed_rank).Concat(Shape::UnknownOfRank(2)));
  }
  c.set_output(0, matrices);
}

void DiagGradient(GradientContext& c) { c.set(0, c.Op("DiagPart", {c.grad()})); }
void DiagPartGradient(GradientContext& c) { c.set(0, c.Op("Diag", {c.grad()})); }
void MatrixDiagGradient(GradientContext& c) { c.set(0, DiagPart(GradTerm(c))); }

void MatrixDiagPartGradient(GradientContext& c) {
  const Shape& input = c.input(0).shape();
  const bool is_square = input.dim(-1) != kUnknownDim && input.dim(-1) == input.dim(-2);
  c.set(0, is_square ? Diag(GradTerm(c)) : SetDiag({c, ZerosLike(c, c.input(0))}, GradTerm(c)));
}

// Zeros for the main diagonals of `matrices`, whose shape is not all known.
Output ZeroDiagonals(const Term& matrices) {
  const Builder& b = matrices.builder();
  const Output dense = matrices;
  const Output shape = ShapeOf(b, dense);
  const Term rank(b, RankOf(b, dense));
  const Output batch = b.Op("Slice", {shape, b.Ints({0}), Call("Pack", {rank - 2})});
  const Output sizes = b.Op("Slice", {shape, Call("Pack", {rank - 2}), b.Ints({2})});
  const Output length = b.Op("Pack", {b.Op("Min", {sizes, b.Ints({0})})});
  return Filled(b, array::Concat(b, {batch, length}), matrices.dtype(), 0);
}

void MatrixSetDiagGradient(GradientContext& c) {
  const Term grad = GradTerm(c);
  const Shape& matrices = c.output().shape();
  const Output zeros = matrices.is_known() ? Filled(c, PackedShape(matrices, {}), grad.dtype(), 0)
                                           : ZeroDiagonals(grad);
  c.set(0, SetDiag(grad, {c, zeros}));
  c.set(1, DiagPart(grad));
}

Output BandOfGradient(const GradientContext& c, Output k) {
  return c.Op("MatrixDiagPartV2", {c.grad(), k, GradTerm(c).Constant(0)});
}

void MatrixDiagV2Gradient(GradientContext& c) { c.set(0, BandOfGradient(c, c.input(1))); }

void MatrixDiagPartV2Gradient(GradientContext& c) {
  c.set(0, c.Op("MatrixSetDiagV2", {ZerosLike(c, c.input(0)), c.grad(), c.input(1)}));
}

void MatrixSetDiagV2Gradient(GradientContext& c) {
  c.set(0, c.Op("MatrixSetDiagV2", {c.grad(), ZerosLike(c, c.input(1)), c.input(2)}));
  c.set(1, BandOfGradient(c, c.input(2)));
}

void MatrixBandPartGradient(GradientContext& c) {
  c.set(0, c.Op("MatrixBandPart", {c.grad(), c.input(1), c.input(2)}));
}

void DefineOps(OpRegistry& ops) {
  ops.Add("Diag")
      .Input("diagonal: T")
      .Output("output: T")
      .TypeAttr("T", kWideNumberTypes)
      .Infer(DiagShape)
      .Gradient(DiagGradient);
  ops.Add("DiagPart")
      .Input("input: T")
      .Output("diagonal: T")
      .TypeAttr("T", kWideNumberTypes)
      .Infer(DiagPartShape)
      .Gradient(DiagPartGradient);
  // Old graphs have these under the prefix Batch.
  for (const std::string prefix : {"", "Batch"}) {
    ops.Add(prefix + "MatrixDiag")
        .Input("diagonal: T")
        .Output("output: T")
        .Attr("T: type")
        .Infer(MatrixDiagShape)
        .Gradient(MatrixDiagGradient);
    ops.Add(prefix + "MatrixDiagPart")
        .Input("input: T")
        .Output("diagonal: T")
        .Attr("T: type")
        .Infer(MatrixDiagPartShape)
        .Gradient(MatrixDiagPartGradient);
    ops.Add(prefix + "MatrixSetDiag")
        .Input("input: T")
        .Input("diagonal: T")
        .Output("output: T")
        .Attr("T: type")
        .Infer(MatrixSetDiagShape)
        .Gradient(MatrixSetDiagGradient);
    // Its kernel checks the inputs, as TensorFlow reports them only when the op runs.
    OpDef& band_part = ops.Add(prefix + "MatrixBandPart");
    const std::string_view count_type = prefix.empty() ? "Tindex" : "int64";
    band_part.Input("input: T")
        .Input(StrCat("num_lower: ", count_type), InputUse::kHost)
        .Input(StrCat("num_upper: ", count_type), InputUse::kHost)
        .Output("band: T")
        .Attr("T: type")
        .Infer(UnchangedShape)
        .Gradient(MatrixBandPartGradient);
    if (prefix.empty()) band_part.Attr("Tindex: {int32, int64} = int64");
  }
  ops.Add("MatrixDiagV2")
      .Input("diagonal: T")
      .Input("k: int32", InputUse::kHost)
      .Input("num_rows: int32", InputUse::kHost)
      .Input("num_cols: int32", InputUse::kHost)
      .Input("padding_value: T")
      .Output("output: T")
      .Attr("T: type")
      .Infer(MatrixDiagV2Shape)
      .Gradient(MatrixDiagV2Gradient);
  ops.Add("MatrixDiagPartV2")
      .Input("input: T")
      .Input("k: int32", InputUse::kHost)
      .Input("padding_value: T")
      .Output("diagonal: T")
      .Attr("T: type")
      .Infer(MatrixDiagPartShape)
      .Gradient(MatrixDiagPartV2Gradient);
  ops.Add("MatrixSetDiagV2")
      .Input("input: T")
      .Input("diagonal: T")
      .Input("k: int32", InputUse::kHost)
      .Output("output: T")
      .Attr("T: type")
      .Infer(MatrixSetDiagShape)
      .Gradient(MatrixSetDiagV2Gradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::linalg
