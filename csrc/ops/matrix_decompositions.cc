// Decompositions of matrices. Giles, "Collected matrix derivative results" (2008), Murray,
// "Differentiation of the Cholesky decomposition" (2016), and Townsend, "Differentiating the
// singular value decomposition" (2016), derive the gradients.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/math_types.h"
#include "ops/matrix_terms.h"

namespace headrace::linalg {
namespace {

// The sizes in a batch of rectangular matrices.
struct Sizes {
  explicit Sizes(const Shape& shape)
      : batch(shape.WithRankAtLeast(2).Slice(0, -2)),
        rows(shape.dim(-2)),
        columns(shape.dim(-1)),
        least(std::min(rows, columns)) {}

  bool are_known() const { return least != kUnknownDim; }

  Shape batch;
  int64_t rows;
  int64_t columns;
  int64_t least;
};

// The shape of an output that the attributes leave out.
Shape Unused() { return {0}; }

void CholeskyShape(ShapeContext& c) {
  c.set_output(0, SquareMatrices(c.input(0).Merge(c.input(c.num_inputs() - 1))));
}

void LuShape(ShapeContext& c) {
  const Shape matrices = SquareMatrices(c.input(0));
  c.set_output(0, matrices);
  c.set_output(1, matrices.Slice(0, -1));
}

void QrShape(ShapeContext& c) {
  const Sizes a(c.input(0));
  const int64_t inner = c.attr("full_matrices").AsBool() ? a.rows : a.least;
  c.set_output(0, a.batch.Concat({a.rows, inner}));
  c.set_output(1, a.batch.Concat({inner, a.columns}));
}

void SelfAdjointEigV2Shape(ShapeContext& c) {
  const Shape matrices = SquareMatrices(c.input(0));
  c.set_output(0, matrices.Slice(0, -1));
  c.set_output(1, c.attr("compute_v").AsBool() ? matrices : Unused());
}

void SelfAdjointEigShape(ShapeContext& c) {
  const Shape matrices = SquareMatrices(c.input(0));
  c.set_output(0, matrices.WithDim(-2, AddDims(matrices.dim(-2), 1)));
}

void SvdShape(ShapeContext& c) {
  const Sizes a(c.input(0));
  const auto vectors = [&](int64_t length) {
    if (!c.attr("compute_uv").AsBool()) return Unused();
    return a.batch.Concat({length, c.attr("full_matrices").AsBool() ? length : a.least});
  };
  c.set_output(0, a.batch.Concat({a.least}));
  c.set_output(1, vectors(a.rows));
  c.set_output(2, vectors(a.columns));
}

bool IsComplex(const Term& x) { return kComplexTypes.contains(x.dtype()); }
Term PlusAdjoint(const Term& x) { return x + Adjoint(x); }
Term MinusAdjoint(const Term& x) { return x - Adjoint(x); }

Term ThroughCholesky(const Term& l, const Term& dl) {
  const Term inverse = SolveTriangular(l, true, EyeLike(l, 2));
  const Term middle = Triangle(HalveDiagonal(MatMul(H(l), dl)), true);
  return PlusAdjoint(MatMul(MatMul(H(inverse), middle), inverse)) * 0.5;
}

void CholeskyGradient(GradientContext& c) { c.set(0, ThroughCholesky(OutputTerm(c), GradTerm(c))); }

void ExpandCholeskyGrad(ExpansionContext& c) {
  c.set(0, ThroughCholesky(Triangle({c, c.input(0)}, true), Triangle({c, c.input(1)}, true)));
}

// The first row has the eigenvalues, and each other row an eigenvector.
void ExpandSelfAdjointEig(ExpansionContext& c) {
  Node* eigen = c.AddNode("SelfAdjointEigV2", {c.input(0)});
  c.set(0, Concat(ExpandDims({c, eigen->output(0)}, -2), Adjoint({c, eigen->output(1)}), -2));
}

void QrGradient(GradientContext& c) {
  const Sizes a(c.input(0).shape());
  if (!a.are_known() || a.rows < a.columns ||
      (a.rows > a.columns && c.attr("full_matrices").AsBool())) {
    throw Unimplemented("The gradient of Qr needs an R that is known to be square");
  }
  const Term q = OutputTerm(c, 0);
  const Term r = OutputTerm(c, 1);
  const Term dq = GradTerm(c, 0);
  const Term dr = GradTerm(c, 1);
  const auto over_r = [&](const Term& x) { return Adjoint(SolveTriangular(r, false, Adjoint(x))); };
  const Term projected = MatMul(H(q), dq);
  Term skew = Triangle(MinusAdjoint(projected) + MinusAdjoint(MatMul(r, H(dr))), true);
  if (IsComplex(q)) skew = HalveDiagonal(skew);
  c.set(0, MatMul(q, dr + over_r(skew)) + over_r(dq - MatMul(q, projected)));
}

// Element (i, j) is 1 / (values[j] - values[i]), or zero on the diagonal. Unless it is `guarded`,
// there are infinities on the way, which only the gradient of a real Reciprocal survives.
Term InverseGaps(const Term& values, bool guarded) {
  const Builder& b = values.builder();
  const Term gaps = ExpandDims(values, -2) - ExpandDims(values, -1);
  const Term reciprocals = Call("Reciprocal", {guarded ? gaps + EyeLike(values, 1) : gaps});
  return SetDiag(reciprocals, {b, ZerosLike(b, values)});
}

void SelfAdjointEigGradient(GradientContext& c) {
  const bool has_vectors = c.attr("compute_v").AsBool();
  Node* eigen = has_vectors ? c.node() : c.AddNode("SelfAdjointEigV2", {c.input(0)});
  const Term e = OutputTerm(c, 0);
  const Term v(c, eigen->output(1));
  Term middle = Diag(GradTerm(c, 0));
  if (has_vectors) {
    middle = middle + InverseGaps(e, IsComplex(e)) * MatMul(H(v), GradTerm(c, 1));
  }
  // Only the lower triangle was read.
  c.set(0, HalveDiagonal(Triangle(PlusAdjoint(MatMul(v, MatMul(middle, H(v)))), true)));
}

// Singular vectors, and their gradient.
struct Basis {
  Term value;
  Term gradient;

  Basis Columns(int64_t begin, int64_t end) const {
    return {SliceColumns(value, begin, end), SliceColumns(gradient, begin, end)};
  }
};

// As diagonal matrices. Singular values are real, whatever their dtype.
Term SingularValueGradients(const GradientContext& c) {
  const Term ds = GradTerm(c, 0);
  return Diag(IsComplex(ds) ? Term(c, CastTo(c, RealPart(ds), ds.dtype())) : ds);
}

// The gradient of matrices that have no more rows than columns.
Term ThroughWideSvd(const GradientContext& c, const Basis& u, const Basis& all_v, int64_t rows,
                    int64_t columns) {
  const Term s = OutputTerm(c, 0);
  const Term s_matrix = Diag(s);
  const Term s_inverse = Diag(Call("Reciprocal", {s}));
  const Term weights = InverseGaps(Call("Square", {s}), true);
  const Basis v = all_v.Columns(0, rows);
  const Term u_turn = MatMul(H(u.value), u.gradient);
  const Term v_turn = MatMul(H(v.value), v.gradient);
  Term middle = SingularValueGradients(c) + MatMul(PlusAdjoint(weights * u_turn), s_matrix) +
                MatMul(s_matrix, PlusAdjoint(weights * v_turn));
  // Complex vectors can also turn in phase.
  if (IsComplex(s)) middle = middle + 0.5 * (MinusAdjoint(u_turn) * s_inverse);
  const Term within = MatMul(u.value, MatMul(middle, H(v.value)));
  if (rows == columns) return within;

  const Term dv = Adjoint(v.gradient);
  Term outside = dv - MatMul(MatMul(dv, v.value), H(v.value));
  if (c.attr("full_matrices").AsBool()) {
    const Basis rest = all_v.Columns(rows, columns);
    outside = outside - MatMul(MatMul(H(v.value), rest.gradient), H(rest.value));
  }
  return within + MatMul(MatMul(u.value, s_inverse), outside);
}

void SvdGradient(GradientContext& c) {
  if (!c.attr("compute_uv").AsBool()) {
    Node* svd = c.AddNode("Svd", {c.input(0)});
    const Term v(c, svd->output(2));
    c.set(0, MatMul(Term(c, svd->output(1)), MatMul(SingularValueGradients(c), H(v))));
    return;
  }
  const Sizes a(c.input(0).shape());
  if (!a.are_known()) throw Unimplemented("The gradient of Svd needs the size of the matrices");
  if (c.attr("full_matrices").AsBool() && std::abs(a.rows - a.columns) > 1) {
    throw Unimplemented("Full singular vectors of these matrices are not unique: no gradient");
  }
  const Basis u = {OutputTerm(c, 1), GradTerm(c, 1)};
  const Basis v = {OutputTerm(c, 2), GradTerm(c, 2)};
  c.set(0, a.rows <= a.columns ? ThroughWideSvd(c, u, v, a.rows, a.columns)
                               : Adjoint(ThroughWideSvd(c, v, u, a.columns, a.rows)));
}

OpDef& Decomposition(OpRegistry& ops, const std::string& name) {
  return ops.Add(name).Input("input: T").TypeAttr("T", kInexactTypes);
}

void DefineOps(OpRegistry& ops) {
  // Old graphs have these under the prefix Batch.
  for (const std::string prefix : {"", "Batch"}) {
    Decomposition(ops, prefix + "Cholesky")
        .Output("output: T")
        .Infer(CholeskyShape)
        .Gradient(CholeskyGradient);
    ops.Add(prefix + "CholeskyGrad")
        .Input("l: T")
        .Input("grad: T")
        .Output("output: T")
        .TypeAttr("T", kFloatTypes)
        .Infer(CholeskyShape)
        .Expand(ExpandCholeskyGrad);
    Decomposition(ops, prefix + "SelfAdjointEig")
        .Output("output: T")
        .Infer(SelfAdjointEigShape)
        .Expand(ExpandSelfAdjointEig);
    Decomposition(ops, prefix + "SelfAdjointEigV2")
        .Output("e: T")
        .Output("v: T")
        .Attr("compute_v: bool = true")
        .Infer(SelfAdjointEigV2Shape)
        .Gradient(SelfAdjointEigGradient);
    Decomposition(ops, prefix + "Svd")
        .Output("s: T")
        .Output("u: T")
        .Output("v: T")
        .Attr("compute_uv: bool = true")
        .Attr("full_matrices: bool = false")
        .Infer(SvdShape)
        .Gradient(SvdGradient);
  }
  Decomposition(ops, "Lu")
      .Output("lu: T")
      .Output("p: output_idx_type")
      .Attr("output_idx_type: {int32, int64} = int32")
      .Infer(LuShape);
  Decomposition(ops, "Qr")
      .Output("q: T")
      .Output("r: T")
      .Attr("full_matrices: bool = false")
      .Infer(QrShape)
      .Gradient(QrGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::linalg
