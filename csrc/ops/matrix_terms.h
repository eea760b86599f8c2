// What the linear algebra ops share, above all a matrix notation for gradients and expansions. A
// Term holds matrices on its last two axes, and a function adds the nodes of its Python namesake.
#pragma once

#include "ops/terms.h"

namespace headrace::linalg {

// The shape of a batch of square matrices.
Shape SquareMatrices(const Shape& shape);

// One side of a product.
struct Factor {
  Factor(const Term& term, bool adjoint = false) : matrix(term), is_adjoint(adjoint) {}

  Term matrix;
  bool is_adjoint;
};

// The adjoint as a factor, which adds no transposition of its own.
inline Factor H(const Term& x) { return {x, true}; }
Term MatMul(const Factor& a, const Factor& b);
Term Adjoint(const Term& x);

inline Term Diag(const Term& vectors) { return Call("MatrixDiag", {vectors}); }
inline Term DiagPart(const Term& x) { return Call("MatrixDiagPart", {x}); }
inline Term SetDiag(const Term& x, const Term& vectors) {
  return Call("MatrixSetDiag", {x, vectors});
}
inline Term HalveDiagonal(const Term& x) { return SetDiag(x, 0.5 * DiagPart(x)); }
Term Triangle(const Term& x, bool lower);
// Solves triangular systems.
Term SolveTriangular(const Factor& matrix, bool lower, const Term& rhs);
// Identity matrices, as many and as large as the vectors or matrices in x, by `item_rank`.
Term EyeLike(const Term& x, int item_rank);

// x[..., begin:end], and x[..., begin:end, :]
Term SliceColumns(const Term& x, int64_t begin, std::optional<int64_t> end);
Term SliceRows(const Term& x, int64_t begin, std::optional<int64_t> end);
Term ExpandDims(const Term& x, int axis);
Term Concat(const Term& first, const Term& second, int axis);

}  // namespace headrace::linalg
