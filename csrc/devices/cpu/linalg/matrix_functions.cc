// The exponential, the principal square root and the principal logarithm of a matrix.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "devices/cpu/linalg/matrix.h"

namespace headrace::linalg {
namespace {

// sum += factor * term
template <typename T>
void Accumulate(Matrix<T>& sum, double factor, const Matrix<T>& term) {
  for (int64_t i = 0; i < sum.size(); ++i) sum(i) += factor * term(i);
}

template <typename T>
void Scale(Matrix<T>& a, double factor) {
  for (int64_t i = 0; i < a.size(); ++i) a(i) *= factor;
}

// Halves the matrix until a Pade approximant is exact, and squares the result as many times.
template <typename T>
void Exponential(const Problem& p) {
  constexpr int kDegree = 8;
  Matrix<T> a = Dense<T>::Load(p.inputs[0]);
  const double norm = Dense<T>::Norm(a);
  if (!std::isfinite(norm)) {
    Dense<T>::Fill(kNaN, p.outputs[0]);
    return;
  }
  const int halvings = norm < 1 ? 0 : std::ilogb(norm) + 1;
  Scale(a, std::ldexp(1.0, -halvings));

  Matrix<T> power = Dense<T>::Identity(a.rows(), a.rows());
  Matrix<T> numerator = power;
  Matrix<T> denominator = power;
  double coefficient = 1;
  for (int k = 1; k <= kDegree; ++k) {
    coefficient *= (kDegree - k + 1.0) / (k * (2 * kDegree - k + 1));
    power = Dense<T>::Multiply(power, a);
    Accumulate(numerator, coefficient, power);
    Accumulate(denominator, k % 2 == 0 ? coefficient : -coefficient, power);
  }
  Matrix<T> result = Dense<T>::Solve(denominator, numerator);
  for (int i = 0; i < halvings; ++i) result = Dense<T>::Multiply(result, result);
  Dense<T>::Store(result, p.outputs[0]);
}

using Ops = Dense<Complex>;

// Column by column, from the equations for the square of an upper triangular matrix.
Matrix<Complex> TriangularRoot(Matrix<Complex> t) {
  for (int64_t j = 0; j < t.cols(); ++j) {
    t(j, j) = std::sqrt(t(j, j));
    for (int64_t i = j - 1; i >= 0; --i) {
      if (t(i, j) == 0.0) continue;
      t(i, j) /= t(i, i) + t(j, j);
      for (int64_t k = 0; k < i; ++k) t(k, j) -= t(k, i) * t(i, j);
    }
  }
  return t;
}

// Takes square roots until the matrix is near the identity, where log t is a short series in
// z = (t - 1) / (t + 1). The roots of a singular matrix never get there.
Matrix<Complex> TriangularLogarithm(Matrix<Complex> t) {
  constexpr int kMostRoots = 100;
  constexpr int kTerms = 10;
  const Matrix<Complex> one = Ops::Identity(t.rows(), t.rows());
  for (int roots = 0; roots <= kMostRoots; ++roots, t = TriangularRoot(t)) {
    Matrix<Complex> difference = t;
    Accumulate(difference, -1, one);
    if (!(Ops::Norm(difference) < 0.25)) continue;
    Accumulate(t, 1, one);
    Matrix<Complex> power = Ops::Solve(t, difference);
    const Matrix<Complex> square = Ops::Multiply(power, power);
    Matrix<Complex> sum = power;
    for (int k = 1; k < kTerms; ++k) {
      power = Ops::Multiply(power, square);
      Accumulate(sum, 1.0 / (2 * k + 1), power);
    }
    Scale(sum, std::ldexp(2.0, roots));
    return sum;
  }
  Scale(t, kNaN);
  return t;
}

// f(a) = u f(t) u*, where a = u t u* with an upper triangular t.
Matrix<Complex> ThroughSchurForm(Matrix<Complex> a, Matrix<Complex> (*f)(Matrix<Complex>)) {
  if (std::isfinite(Ops::Norm(a))) {
    const Eigen::ComplexSchur<Matrix<Complex>> schur(a);
    if (schur.info() == Eigen::Success) {
      const Matrix<Complex>& u = schur.matrixU();
      return Ops::Multiply(Ops::Multiply(u, f(schur.matrixT())), Ops::Adjoint(u));
    }
  }
  Scale(a, kNaN);
  return a;
}

void Logarithm(const Problem& p) {
  Ops::Store(ThroughSchurForm(Ops::Load(p.inputs[0]), TriangularLogarithm), p.outputs[0]);
}

void ComplexRoot(const Problem& p) {
  Ops::Store(ThroughSchurForm(Ops::Load(p.inputs[0]), TriangularRoot), p.outputs[0]);
}

// A matrix with a negative eigenvalue has no real root, and gives NaN.
void RealRoot(const Problem& p) {
  // The root of a zero eigenvalue that was rounded downwards.
  constexpr double kNegligible = 1e-6;
  const Matrix<Complex> root =
      ThroughSchurForm(Dense<double>::Load(p.inputs[0]).cast<Complex>(), TriangularRoot);
  if (Dense<double>::Norm(root.imag()) <= kNegligible * Ops::Norm(root)) {
    Dense<double>::Store(root.real(), p.outputs[0]);
  } else {
    Dense<double>::Fill(kNaN, p.outputs[0]);
  }
}

void AddKernels(KernelRegistry& kernels) {
  AddSolver<double, Exponential<double>>(kernels, "MatrixExponential");
  AddSolver<Complex, Exponential<Complex>>(kernels, "MatrixExponential");
  AddSolver<double, RealRoot>(kernels, "MatrixSquareRoot");
  AddSolver<Complex, ComplexRoot>(kernels, "MatrixSquareRoot");
  AddSolver<Complex, Logarithm>(kernels, "MatrixLogarithm");
}

const KernelFamily kFamily(kCpu, AddKernels);

}  // namespace
}  // namespace headrace::linalg
