// Inverses, determinants, the solutions of linear systems, and functions of a matrix.
#include <algorithm>
#include <limits>
#include <string>

#include "graph/expansion.h"
#include "ops/array_support.h"
#include "ops/math_types.h"
#include "ops/matrix_terms.h"

namespace headrace::linalg {
namespace {

void SquareShape(ShapeContext& c) { c.set_output(0, SquareMatrices(c.input(0))); }

void DeterminantShape(ShapeContext& c) {
  const Shape batch = SquareMatrices(c.input(0)).Slice(0, -2);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, batch);
}

// Of x in ax = b.
Shape SolutionShape(const Shape& a, const Shape& b) {
  const Shape rows = a.WithRankAtLeast(2).Slice(0, -1).Merge(b.WithRankAtLeast(2).Slice(0, -1));
  return rows.Slice(0, -1).Concat({a.dim(-1), b.dim(-1)});
}

void SolveShape(ShapeContext& c) {
  const Shape solution = SolutionShape(SquareMatrices(c.input(0)), c.input(1));
  c.set_output(0, solution.Merge(c.input(1)));
}

void LeastSquaresShape(ShapeContext& c) {
  c.input(2).WithRank(0);
  c.set_output(0, SolutionShape(c.input(0), c.input(1)));
}

// All inputs but the last hold the diagonals of the matrices as rows, three in all.
void TridiagonalShape(ShapeContext& c) {
  const int last = c.num_inputs() - 1;
  const Shape rhs = c.input(last).WithRankAtLeast(2);
  Shape diagonals = rhs.Slice(0, -2).Concat({3 / last, rhs.dim(-2)});
  for (int i = 0; i < last; ++i) {
    MergeDims(c.input(i).WithRankAtLeast(2).dim(-2), 3 / last);
    diagonals = diagonals.Merge(c.input(i));
  }
  c.set_output(0, diagonals.Slice(0, -2).Concat({diagonals.dim(-1), rhs.dim(-1)}));
}

void InverseGradient(GradientContext& c) {
  const Term y = OutputTerm(c);
  const Term dy = GradTerm(c);
  c.set(0, c.attr("adjoint").AsBool() ? -MatMul(y, MatMul(H(dy), y))
                                      : -MatMul(H(y), MatMul(dy, H(y))));
}

// The gradient of the matrices, given that of the logarithms of their determinants.
Term ThroughLogDeterminant(const GradientContext& c, const Term& gradient) {
  const Output shape = array::Concat(c, {ShapeOf(c, c.output()), c.Ints({1, 1})});
  return Call("Reshape", {gradient, {c, shape}}) *
         Call("MatrixInverse", {InputTerm(c, 0)}, {{"adjoint", true}});
}

void DeterminantGradient(GradientContext& c) {
  c.set(0, ThroughLogDeterminant(c, GradTerm(c) * Conjugate(OutputTerm(c))));
}

void LogDeterminantGradient(GradientContext& c) {
  c.set(0, ThroughLogDeterminant(c, GradTerm(c, 1)));
}

// The gradient of a in ax = b, given that of b.
Term SystemGradient(const GradientContext& c, const Term& db) {
  const Term x = OutputTerm(c);
  return -(c.attr("adjoint").AsBool() ? MatMul(x, H(db)) : MatMul(db, H(x)));
}

void SolveGradient(GradientContext& c) {
  const Term db = Call("MatrixSolve", {InputTerm(c, 0), GradTerm(c)},
                       {{"adjoint", !c.attr("adjoint").AsBool()}});
  c.set(0, SystemGradient(c, db));
  c.set(1, db);
}

void TriangularSolveGradient(GradientContext& c) {
  const bool lower = c.attr("lower").AsBool();
  const Term db =
      SolveTriangular({InputTerm(c, 0), !c.attr("adjoint").AsBool()}, lower, GradTerm(c));
  c.set(0, Triangle(SystemGradient(c, db), lower));
  c.set(1, db);
}

// Solves (gram + ridge) x = rhs, where the ridge is a float64 scalar.
Term SolveNormalEquations(const Term& gram, Output ridge, const Term& rhs) {
  const Builder& b = gram.builder();
  const Term diagonal = DiagPart(gram) + Term(b, CastTo(b, ridge, gram.dtype()));
  const Term factor = Call("Cholesky", {SetDiag(gram, diagonal)});
  return SolveTriangular(H(factor), true, SolveTriangular(factor, true, rhs));
}

// The least solution, which leaves out the singular values that are lost in rounding.
Term SolveBySvd(const Term& a, const Term& rhs) {
  const Builder& b = a.builder();
  Node* svd = b.AddNode("Svd", {a});
  const Term s(b, svd->output(0));
  const Term magnitudes = kComplexTypes.contains(s.dtype()) ? RealPart(s) : s;
  const double epsilon = magnitudes.dtype() == DType::kFloat64
                             ? std::numeric_limits<double>::epsilon()
                             : std::numeric_limits<float>::epsilon();
  const Term greatest = Call("Max", {magnitudes, {b, b.Int(-1)}}, {{"keep_dims", true}});
  const auto count = static_cast<double>(svd->output(0).shape().dim(-1));
  const Term is_lost = Call("LessEqual", {magnitudes, greatest * (count * epsilon)});
  const Term inverses = Call("SelectV2", {is_lost, s.Constant(0), Call("Reciprocal", {s})});
  return MatMul(Term(b, svd->output(2)),
                ExpandDims(inverses, -1) * MatMul(H({b, svd->output(1)}), rhs));
}

void ExpandLeastSquares(ExpansionContext& c) {
  const Term a(c, c.input(0));
  const Term b(c, c.input(1));
  if (*c.input(2).node->attr("value").AsTensor().data<double>() < 0) {
    throw InvalidArgument("l2_regularizer must not be negative");
  }
  if (!c.attr("fast").AsBool()) {
    c.set(0, SolveBySvd(a, b));
  } else if (c.input(0).shape().dim(-2) >= c.input(0).shape().dim(-1)) {
    c.set(0, SolveNormalEquations(MatMul(H(a), a), c.input(2), MatMul(H(a), b)));
  } else {
    c.set(0, MatMul(H(a), SolveNormalEquations(MatMul(a, H(a)), c.input(2), b)));
  }
}

void LeastSquaresGradient(GradientContext& c) {
  if (!c.attr("fast").AsBool()) throw InvalidArgument("Only fast least squares has a gradient");
  const int64_t rows = c.input(0).shape().dim(-2);
  const int64_t columns = c.input(0).shape().dim(-1);
  if (rows == kUnknownDim || columns == kUnknownDim) {
    throw Unimplemented("The gradient of MatrixSolveLs needs to know the size of the matrices");
  }
  const Term a = InputTerm(c, 0);
  const Term b = InputTerm(c, 1);
  const Term x = OutputTerm(c);
  const Term dx = GradTerm(c);
  if (rows >= columns) {
    const Term z = SolveNormalEquations(MatMul(H(a), a), c.input(2), dx);
    const Term db = MatMul(a, z);
    c.set(0, MatMul(b - MatMul(a, x), H(z)) - MatMul(db, H(x)));
    c.set(1, db);
  } else {
    const Term gram = MatMul(a, H(a));
    const Term db = SolveNormalEquations(gram, c.input(2), MatMul(a, dx));
    const Term z = SolveNormalEquations(gram, c.input(2), b);
    c.set(0, MatMul(z, H(dx - MatMul(H(a), db))) - MatMul(db, H(x)));
    c.set(1, db);
  }
}

// Move the rows by one place, and put zeros in the row that is left.
Term ShiftUp(const Term& x) {
  return Concat(SliceRows(x, 1, {}), Call("ZerosLike", {SliceRows(x, 0, 1)}), -2);
}

Term ShiftDown(const Term& x) {
  return Concat(Call("ZerosLike", {SliceRows(x, 0, 1)}), SliceRows(x, 0, -1), -2);
}

// Tridiagonal matrices, with each diagonal as a column that is aligned with their rows.
struct Tridiagonal {
  Term above;
  Term main;
  Term below;

  // From diagonals that are rows.
  static Tridiagonal OfRows(const Term& above, const Term& main, const Term& below) {
    return {Conjugate(Adjoint(above)), Conjugate(Adjoint(main)), Conjugate(Adjoint(below))};
  }
  // The tridiagonal part of x y*.
  static Tridiagonal OfProduct(const Term& x, const Term& y) {
    const auto dots = [&](const Term& rows) {
      const Term axis(x.builder(), x.builder().Int(-1));
      return Call("Sum", {x * Conjugate(rows), axis}, {{"keep_dims", true}});
    };
    return {dots(ShiftUp(y)), dots(y), dots(ShiftDown(y))};
  }

  Tridiagonal Adjoints() const {
    return {Conjugate(ShiftUp(below)), Conjugate(main), Conjugate(ShiftDown(above))};
  }
  Term AsRows() const { return Conjugate(Adjoint(Concat(Concat(above, main, -1), below, -1))); }
  // The two elements that lie outside the matrix are shifted out, whatever their values.
  Term operator*(const Term& x) const {
    return ShiftUp(ShiftDown(above) * x) + main * x + ShiftDown(ShiftUp(below) * x);
  }
};

void ExpandTridiagonalMatMul(ExpansionContext& c) {
  const Tridiagonal a = Tridiagonal::OfRows({c, c.input(0)}, {c, c.input(1)}, {c, c.input(2)});
  c.set(0, a * Term(c, c.input(3)));
}

void TridiagonalMatMulGradient(GradientContext& c) {
  const Term da = Tridiagonal::OfProduct(GradTerm(c), InputTerm(c, 3)).AsRows();
  for (int i = 0; i < 3; ++i) c.set(i, SliceRows(da, i, i + 1));
  const Tridiagonal a = Tridiagonal::OfRows(InputTerm(c, 0), InputTerm(c, 1), InputTerm(c, 2));
  c.set(3, a.Adjoints() * GradTerm(c));
}

void TridiagonalSolveGradient(GradientContext& c) {
  const Term rows = InputTerm(c, 0);
  const Tridiagonal a =
      Tridiagonal::OfRows(SliceRows(rows, 0, 1), SliceRows(rows, 1, 2), SliceRows(rows, 2, 3));
  const Term db = Call("TridiagonalSolve", {a.Adjoints().AsRows(), GradTerm(c)},
                       {{"partial_pivoting", c.attr("partial_pivoting")}});
  c.set(0, -Tridiagonal::OfProduct(db, OutputTerm(c)).AsRows());
  c.set(1, db);
}

// For any analytic f, the top right block of f([[a, e], [0, a]]) is its derivative at a along e.
void MatrixFunctionGradient(GradientContext& c) {
  const Term a = Adjoint(InputTerm(c, 0));
  const Term blocks = Concat(Concat(a, GradTerm(c), -1), Concat(Call("ZerosLike", {a}), a, -1), -2);
  const auto halves = [&](Output x, int axis) {
    return c.AddNode("Split", {c.Int(axis), x}, {{"num_split", 2}});
  };
  c.set(0, halves(halves(Call(c.node()->type(), {blocks}), -2)->output(0), -1)->output(1));
}

OpDef& OfSquares(OpRegistry& ops, const std::string& name, DTypeSet dtypes = kInexactTypes) {
  return ops.Add(name)
      .Input("input: T")
      .Output("output: T")
      .TypeAttr("T", dtypes)
      .Infer(SquareShape);
}

OpDef& Solver(OpRegistry& ops, const std::string& name) {
  return ops.Add(name)
      .Input("matrix: T")
      .Input("rhs: T")
      .Output("output: T")
      .TypeAttr("T", kInexactTypes)
      .Infer(SolveShape);
}

void DefineOps(OpRegistry& ops) {
  // Old graphs have these under the prefix Batch.
  for (const std::string prefix : {"", "Batch"}) {
    OfSquares(ops, prefix + "MatrixInverse")
        .Attr("adjoint: bool = false")
        .Gradient(InverseGradient);
    OfSquares(ops, prefix + "MatrixDeterminant")
        .Infer(DeterminantShape)
        .Gradient(DeterminantGradient);
    Solver(ops, prefix + "MatrixSolve").Attr("adjoint: bool = false").Gradient(SolveGradient);
    Solver(ops, prefix + "MatrixTriangularSolve")
        .Attr("lower: bool = true")
        .Attr("adjoint: bool = false")
        .Gradient(TriangularSolveGradient);
    Solver(ops, prefix + "MatrixSolveLs")
        .Input("l2_regularizer: double", InputUse::kHost)
        .Attr("fast: bool = true")
        .Infer(LeastSquaresShape)
        .Expand(ExpandLeastSquares)
        .Gradient(LeastSquaresGradient);
  }
  ops.Add("LogMatrixDeterminant")
      .Input("input: T")
      .Output("sign: T")
      .Output("log_abs_determinant: T")
      .TypeAttr("T", kInexactTypes)
      .Infer(DeterminantShape)
      .Gradient(LogDeterminantGradient);
  ops.Add("TridiagonalSolve")
      .Input("diagonals: T")
      .Input("rhs: T")
      .Output("output: T")
      .Attr("partial_pivoting: bool = true")
      .TypeAttr("T", kInexactTypes)
      .Infer(TridiagonalShape)
      .Gradient(TridiagonalSolveGradient);
  ops.Add("TridiagonalMatMul")
      .Input("superdiag: T")
      .Input("maindiag: T")
      .Input("subdiag: T")
      .Input("rhs: T")
      .Output("output: T")
      .TypeAttr("T", kInexactTypes)
      .Infer(TridiagonalShape)
      .Expand(ExpandTridiagonalMatMul)
      .Gradient(TridiagonalMatMulGradient);
  OfSquares(ops, "MatrixExponential").Gradient(MatrixFunctionGradient);
  OfSquares(ops, "MatrixSquareRoot").Gradient(MatrixFunctionGradient);
  OfSquares(ops, "MatrixLogarithm", kComplexTypes).Gradient(MatrixFunctionGradient);
}

const OpFamily kFamily(DefineOps);

}  // namespace
}  // namespace headrace::linalg
