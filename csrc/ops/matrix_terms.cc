#include "ops/matrix_terms.h"

#include <numeric>
#include <utility>

#include "ops/array_support.h"

namespace headrace::linalg {
namespace {

// The permutation that swaps the last two axes.
Output SwapOfLastAxes(const Builder& b, Output x) {
  if (x.shape().has_rank()) {
    Dims order(x.shape().WithRankAtLeast(2).dims().size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - 2], order.back());
    return b.Ints(order);
  }
  const Term rank(b, RankOf(b, x));
  const Output batch = b.Op("Range", {b.Int(0), rank - 2, b.Int(1)});
  return array::Concat(b, {batch, Call("Pack", {rank - 1, rank - 2})});
}

// `axis` is 1 for the rows and 2 for the columns.
Term SliceMatrices(const Term& x, int axis, int64_t begin, std::optional<int64_t> end) {
  const Builder& b = x.builder();
  Dims begins(3);
  Dims ends(3);
  begins[axis] = begin;
  ends[axis] = end.value_or(0);
  const int other = 1 << (3 - axis);
  const int open_ended = end ? other : other | 1 << axis;
  return {b, b.Op("StridedSlice", {x, b.Ints(begins), b.Ints(ends), b.Ints({1, 1, 1})},
                  {{"ellipsis_mask", 1}, {"begin_mask", other}, {"end_mask", open_ended}})};
}

}  // namespace

Shape SquareMatrices(const Shape& shape) {
  const int64_t rows = shape.WithRankAtLeast(2).dim(-2);
  const int64_t columns = shape.dim(-1);
  if (!Shape{rows}.IsCompatibleWith({columns})) {
    throw InvalidArgument("The matrices must be square, but their shape is ", shape);
  }
  const int64_t size = MergeDims(rows, columns);
  return shape.Slice(0, -2).Concat({size, size});
}

Term MatMul(const Factor& a, const Factor& b) {
  const Term left(a.matrix.builder(), Output(a.matrix));
  const Term right(b.matrix.builder(), Output(b.matrix));
  if (Output(left).shape().rank() != 2 || Output(right).shape().rank() != 2) {
    return Call("BatchMatMulV2", {left, right}, {{"adj_x", a.is_adjoint}, {"adj_y", b.is_adjoint}});
  }
  return Call("MatMul",
              {a.is_adjoint ? Conjugate(left) : left, b.is_adjoint ? Conjugate(right) : right},
              {{"transpose_a", a.is_adjoint}, {"transpose_b", b.is_adjoint}});
}

Term Adjoint(const Term& x) {
  const Builder& b = x.builder();
  const Output dense = x;
  const char* op = kComplexTypes.contains(x.dtype()) ? "ConjugateTranspose" : "Transpose";
  return {b, b.Op(op, {dense, SwapOfLastAxes(b, dense)})};
}

Term Triangle(const Term& x, bool lower) {
  const Builder& b = x.builder();
  return {b, b.Op("MatrixBandPart",
                  {x, b.Int(lower ? -1 : 0, DType::kInt64), b.Int(lower ? 0 : -1, DType::kInt64)})};
}

Term SolveTriangular(const Factor& matrix, bool lower, const Term& rhs) {
  return Call("MatrixTriangularSolve", {matrix.matrix, rhs},
              {{"lower", lower}, {"adjoint", matrix.is_adjoint}});
}

Term EyeLike(const Term& x, int item_rank) {
  const Builder& b = x.builder();
  const Term shape(b, ShapeOf(b, x));
  const Output size = array::Element(b, shape, -1);
  const Output batch = Subvector(item_rank == 1 ? shape : Term(b, ShapeOf(b, x)), {}, -item_rank);
  const Output length = b.Op("Pack", {b.Op("Minimum", {size, size})});
  return Diag({b, Filled(b, array::Concat(b, {batch, length}), x.dtype(), 1)});
}

Term SliceRows(const Term& x, int64_t begin, std::optional<int64_t> end) {
  return SliceMatrices(x, 1, begin, end);
}

Term SliceColumns(const Term& x, int64_t begin, std::optional<int64_t> end) {
  return SliceMatrices(x, 2, begin, end);
}

Term ExpandDims(const Term& x, int axis) {
  return {x.builder(), array::ExpandDims(x.builder(), x, axis)};
}

Term Concat(const Term& first, const Term& second, int axis) {
  return {first.builder(), array::Concat(first.builder(), {first, second}, axis)};
}

}  // namespace headrace::linalg
