// The decompositions into unitary matrices: Qr, SelfAdjointEigV2 and Svd. The real and the complex
// ones are instantiated in a file each, since either takes long to compile.
#pragma once

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>
#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "devices/cpu/linalg/matrix.h"

namespace headrace::linalg {

template <typename T>
class Decompositions {
 public:
  static void AddKernels(KernelRegistry& kernels) {
    AddSolver<T, Qr>(kernels, "Qr");
    AddSolver<T, SelfAdjointEig>(kernels, "SelfAdjointEigV2");
    AddSolver<T, Svd>(kernels, "Svd");
  }

 private:
  using Ops = Dense<T>;
  using EigenSolver = Eigen::SelfAdjointEigenSolver<Matrix<T>>;
  using JacobiSvd = Eigen::JacobiSVD<Matrix<T>, Eigen::NoQRPreconditioner>;

  // Below this size, plain Jacobi iteration is the quickest.
  static constexpr int64_t kSmallestPreconditioned = 16;

  // The first `columns` columns of Q, and R in the shape of `a`.
  static std::pair<Matrix<T>, Matrix<T>> FactorQr(const Matrix<T>& a, int64_t columns) {
    Matrix<T> q = Ops::Identity(a.rows(), columns);
    if (a.size() == 0) return {q, a};
    const Eigen::HouseholderQR<Matrix<T>> qr(a);
    if (columns > 0) q.applyOnTheLeft(qr.householderQ());
    return {q, qr.matrixQR().template triangularView<Eigen::Upper>()};
  }

  static void StoreReals(const Eigen::VectorXd& values, double scale, const Problem::Operand& to) {
    for (int64_t i = 0; i < to.rows; ++i) static_cast<T*>(to.data)[i] = values[i] * scale;
  }

  static void Qr(const Problem& p) {
    const auto [q, r] = FactorQr(Ops::Load(p.inputs[0]), p.outputs[0].columns);
    Ops::Store(q, p.outputs[0]);
    Ops::Store(r, p.outputs[1]);
  }

  static void SelfAdjointEig(const Problem& p) {
    const bool wants_vectors = p.flag("compute_v");
    const EigenSolver solver(Ops::Load(p.inputs[0]),
                             wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    if (solver.info() != Eigen::Success) {
      throw InvalidArgument("The eigenvalues did not converge: the matrix may not be finite");
    }
    StoreReals(solver.eigenvalues(), 1, p.outputs[0]);
    if (wants_vectors) Ops::Store(solver.eigenvectors(), p.outputs[1]);
  }

  static JacobiSvd Diagonalize(const Matrix<T>& square, bool wants_vectors) {
    // Eigen 5 prefers these options as template arguments, which would double the build time.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    return JacobiSvd(square, wants_vectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0);
#pragma GCC diagnostic pop
  }

  // Eigen's divide-and-conquer SVD takes longer to compile than all the rest together, and its
  // Jacobi SVD is slow on large matrices unless they are nearly diagonal. So a tall matrix is first
  // multiplied by the eigenvectors of its Gram matrix, which leaves its columns nearly orthogonal
  // and the R of its QR nearly diagonal. Each of these steps is unitary, and costs no accuracy.
  static void Svd(const Problem& p) {
    const bool wants_vectors = p.flag("compute_uv");
    const bool is_wide = p.inputs[0].rows < p.inputs[0].columns;
    const Problem::Operand& left = p.outputs[is_wide ? 2 : 1];
    const Problem::Operand& right = p.outputs[is_wide ? 1 : 2];
    Matrix<T> a = Ops::Load(p.inputs[0]);
    if (is_wide) a = Ops::Adjoint(a);
    const int64_t size = a.cols();
    if (size == 0) {
      Ops::Store(Ops::Identity(left.rows, left.columns), left);
      return;
    }
    const double norm = Ops::Norm(a);
    if (!std::isfinite(norm)) {
      for (const Problem::Operand& output : p.outputs) Ops::Fill(kNaN, output);
      return;
    }
    const double scale = std::isnormal(norm) ? std::ldexp(1.0, std::ilogb(norm)) : 1;
    for (int64_t i = 0; i < a.size(); ++i) a(i) /= scale;

    Matrix<T> u;
    Matrix<T> v;
    if (size >= kSmallestPreconditioned) {
      // Negated, so that the longest column comes first.
      const Matrix<T> gram = -Ops::Multiply(Ops::Adjoint(a), a);
      v = EigenSolver(gram).eigenvectors();
      a = Ops::Multiply(a, v);
    }
    if (size >= kSmallestPreconditioned || a.rows() > size) {
      std::tie(u, a) = FactorQr(a, wants_vectors ? left.columns : 0);
    }
    const JacobiSvd svd = Diagonalize(a.topRows(size), wants_vectors);
    StoreReals(svd.singularValues(), scale, p.outputs[0]);
    if (!wants_vectors) return;
    Ops::Store(Rotated(std::move(u), svd.matrixU()), left);
    Ops::Store(Rotated(std::move(v), svd.matrixV()), right);
  }

  // Multiplies the leading columns of a basis, which stands for the identity if it is empty.
  static Matrix<T> Rotated(Matrix<T> basis, const Matrix<T>& rotation) {
    if (basis.size() == 0) return rotation;
    const Matrix<T> leading = Ops::Multiply(basis.leftCols(rotation.rows()), rotation);
    std::copy_n(leading.data(), leading.size(), basis.data());
    return basis;
  }
};

}  // namespace headrace::linalg
