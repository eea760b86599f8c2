// Matrix notation for gradient functions. A Term holds a batch of matrices on its last two axes,
// and each function adds the nodes that its Python namesake adds.
#pragma once

#include "ops/terms.h"

namespace headrace::linalg {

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
Term Triangle(const Term& x, bool lower);
// Identity matrices, as many and as large as the vectors or matrices in x, by `item_rank`.
Term EyeLike(const Term& x, int item_rank);

// x[..., begin:end], and x[..., begin:end, :]
Term SliceColumns(const Term& x, int64_t begin, std::optional<int64_t> end);
Term SliceRows(const Term& x, int64_t begin, std::optional<int64_t> end);

}  // namespace headrace::linalg
