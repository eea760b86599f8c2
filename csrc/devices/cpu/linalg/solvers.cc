// Triangular factorizations, and the inverses, solutions and determinants that come from them.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "devices/cpu/linalg/matrix.h"

namespace headrace::linalg {
namespace {

template <typename T>
using Lu = Eigen::PartialPivLU<Matrix<T>>;

template <typename T>
void CheckInvertible(const Matrix<T>& triangular) {
  for (int64_t i = 0; i < triangular.rows(); ++i) {
    if (triangular(i, i) == T{}) throw InvalidArgument("The matrix is not invertible");
  }
}

// Input 0, or its adjoint if the node says so.
template <typename T>
Matrix<T> LoadSystem(const Problem& p) {
  const Matrix<T> a = Dense<T>::Load(p.inputs[0]);
  return p.flag("adjoint") ? Dense<T>::Adjoint(a) : a;
}

template <typename T>
void Cholesky(const Problem& p) {
  const Eigen::LLT<Matrix<T>> factored(Dense<T>::Load(p.inputs[0]));
  if (factored.info() != Eigen::Success) {
    throw InvalidArgument("Cholesky decomposition failed: the matrix is not positive definite");
  }
  Dense<T>::Store(factored.matrixL(), p.outputs[0]);
}

template <typename T>
void FactorLu(const Problem& p) {
  const Lu<T> lu(Dense<T>::Load(p.inputs[0]));
  CheckInvertible(lu.matrixLU());
  Dense<T>::Store(lu.matrixLU(), p.outputs[0]);
  auto* sources = static_cast<double*>(p.outputs[1].data);
  for (int row = 0; row < lu.rows(); ++row) sources[lu.permutationP().indices()[row]] = row;
}

template <typename T>
void Inverse(const Problem& p) {
  const Matrix<T> a = LoadSystem<T>(p);
  Dense<T>::Store(Dense<T>::Solve(a, Dense<T>::Identity(a.rows(), a.rows())), p.outputs[0]);
}

template <typename T>
void Solve(const Problem& p) {
  Dense<T>::Store(Dense<T>::Solve(LoadSystem<T>(p), Dense<T>::Load(p.inputs[1])), p.outputs[0]);
}

template <typename T>
void TriangularSolve(const Problem& p) {
  const Matrix<T> a = LoadSystem<T>(p);
  CheckInvertible(a);
  Matrix<T> x = Dense<T>::Load(p.inputs[1]);
  if (p.flag("lower") != p.flag("adjoint")) {
    a.template triangularView<Eigen::Lower>().solveInPlace(x);
  } else {
    a.template triangularView<Eigen::Upper>().solveInPlace(x);
  }
  Dense<T>::Store(x, p.outputs[0]);
}

// A determinant as fraction * 2^exponent, which no number of pivots overflows.
template <typename T>
struct Determinant {
  explicit Determinant(const Problem::Operand& matrix) {
    if (matrix.rows == 0) return;
    const Lu<T> lu(Dense<T>::Load(matrix));
    fraction = static_cast<double>(lu.permutationP().determinant());
    for (int64_t i = 0; i < lu.rows(); ++i) {
      fraction *= lu.matrixLU()(i, i);
      const double magnitude = std::abs(fraction);
      if (!std::isnormal(magnitude)) continue;
      const int shift = std::ilogb(magnitude);
      fraction /= std::ldexp(1.0, shift);
      exponent += shift;
    }
  }

  T fraction = 1;
  double exponent = 0;
};

template <typename T>
void PlainDeterminant(const Problem& p) {
  const Determinant<T> d(p.inputs[0]);
  Dense<T>::Fill(d.fraction == T{} ? T{} : d.fraction * std::exp2(d.exponent), p.outputs[0]);
}

template <typename T>
void LogDeterminant(const Problem& p) {
  const Determinant<T> d(p.inputs[0]);
  const double magnitude = std::abs(d.fraction);
  Dense<T>::Fill(magnitude == 0 ? T{} : d.fraction / magnitude, p.outputs[0]);
  Dense<T>::Fill(std::log(magnitude) + d.exponent * std::numbers::ln2, p.outputs[1]);
}

template <typename T>
void AddSolvers(KernelRegistry& kernels) {
  AddSolver<T, Cholesky<T>>(kernels, "Cholesky");
  AddSolver<T, FactorLu<T>>(kernels, "Lu");
  AddSolver<T, Inverse<T>>(kernels, "MatrixInverse");
  AddSolver<T, Solve<T>>(kernels, "MatrixSolve");
  AddSolver<T, TriangularSolve<T>>(kernels, "MatrixTriangularSolve");
  AddSolver<T, PlainDeterminant<T>>(kernels, "MatrixDeterminant");
  AddSolver<T, LogDeterminant<T>>(kernels, "LogMatrixDeterminant");
}

const KernelFamily kRealFamily(kCpu, AddSolvers<double>);
const KernelFamily kComplexFamily(kCpu, AddSolvers<Complex>);

}  // namespace

template <typename T>
Matrix<T> Dense<T>::Load(const Problem::Operand& from) {
  const auto* element = static_cast<const T*>(from.data);
  Matrix<T> matrix(from.rows, from.columns);
  for (int64_t i = 0; i < from.rows && from.columns > 0; ++i) {
    for (int64_t j = 0; j < from.columns; ++j) matrix(i, j) = *element++;
  }
  return matrix;
}

template <typename T>
void Dense<T>::Store(const Matrix<T>& matrix, const Problem::Operand& to) {
  auto* element = static_cast<T*>(to.data);
  for (int64_t i = 0; i < to.rows && to.columns > 0; ++i) {
    for (int64_t j = 0; j < to.columns; ++j) *element++ = matrix(i, j);
  }
}

template <typename T>
void Dense<T>::Fill(T value, const Problem::Operand& to) {
  std::fill_n(static_cast<T*>(to.data), to.rows * to.columns, value);
}

template <typename T>
Matrix<T> Dense<T>::Identity(int64_t rows, int64_t columns) {
  return Matrix<T>::Identity(rows, columns);
}

template <typename T>
Matrix<T> Dense<T>::Adjoint(const Matrix<T>& a) {
  return a.adjoint();
}

template <typename T>
Matrix<T> Dense<T>::Multiply(const Matrix<T>& a, const Matrix<T>& b) {
  return a * b;
}

template <typename T>
Matrix<T> Dense<T>::Solve(const Matrix<T>& a, const Matrix<T>& b) {
  const Lu<T> lu(a);
  CheckInvertible(lu.matrixLU());
  return lu.solve(b);
}

template <typename T>
double Dense<T>::Norm(const Matrix<T>& a) {
  double greatest = 0;
  for (int64_t j = 0; j < a.cols(); ++j) {
    double sum = 0;
    for (int64_t i = 0; i < a.rows(); ++i) sum += std::abs(a(i, j));
    if (std::isnan(sum)) return sum;
    greatest = std::max(greatest, sum);
  }
  return greatest;
}

template struct Dense<double>;
template struct Dense<Complex>;

}  // namespace headrace::linalg
