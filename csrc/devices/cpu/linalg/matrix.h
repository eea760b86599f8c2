// The one matrix type that the solvers work on, so that they share Eigen's instantiations.
#pragma once

#include <Eigen/Core>
#include <limits>

#include "devices/cpu/linalg/matrix_batches.h"

namespace headrace::linalg {

template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// Operations that are compiled once, in solvers.cc.
template <typename T>
struct Dense {
  static Matrix<T> Load(const Problem::Operand& from);
  // Stores the top left corner of `matrix`.
  static void Store(const Matrix<T>& matrix, const Problem::Operand& to);
  static void Fill(T value, const Problem::Operand& to);

  static Matrix<T> Identity(int64_t rows, int64_t columns);
  static Matrix<T> Adjoint(const Matrix<T>& a);
  static Matrix<T> Multiply(const Matrix<T>& a, const Matrix<T>& b);
  // Throws InvalidArgument if `a` is singular.
  static Matrix<T> Solve(const Matrix<T>& a, const Matrix<T>& b);
  // The greatest sum of magnitudes in a column. It is finite only if every element is.
  static double Norm(const Matrix<T>& a);
};

extern template struct Dense<double>;
extern template struct Dense<Complex>;

}  // namespace headrace::linalg
