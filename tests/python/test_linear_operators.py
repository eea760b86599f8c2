"""Each linear operator against the dense matrices that it stands for."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sample import signed

import headrace as tf
from headrace import linalg

A, B, U, V = (signed(*s, dtype=np.complex128) for s in [(2, 4, 4), (2, 2), (4, 2), (2, 4, 2)])
C, R = A[0, 0], A[0, 1]
EYE = np.eye(4, dtype=complex)
DFT2, DFT4 = np.fft.fft(np.eye(2)), np.fft.fft(EYE)
Full = linalg.LinearOperatorFullMatrix


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def filtering(transform):
    return np.linalg.inv(transform) @ np.diag(C) @ transform


class Reversal(linalg.LinearOperator):
    def _shape(self):
        return tf.TensorShape([4, 4])

    def _matmul(self, x, adjoint=False, adjoint_arg=False):
        return x[..., ::-1, :]


# Each function takes another, which makes a tensor of an array.
CASES = {
    "subclass": (lambda t: Reversal(tf.complex128), EYE[::-1]),
    "full": (lambda t: Full(t(A)), A),
    "triangular": (lambda t: linalg.LinearOperatorLowerTriangular(t(A)), np.tril(A)),
    "diag": (lambda t: linalg.LinearOperatorDiag(t(C)), np.diag(C)),
    "identity": (
        lambda t: linalg.LinearOperatorIdentity(t(4), [2], tf.complex128),
        np.stack([EYE, EYE]),
    ),
    "scaled": (lambda t: linalg.LinearOperatorScaledIdentity(4, t(C[:2])), C[:2, None, None] * EYE),
    "householder": (
        lambda t: linalg.LinearOperatorHouseholder(t(C)),
        EYE - 2 * np.outer(C, C.conj()) / np.vdot(C, C),
    ),
    "toeplitz": (
        lambda t: linalg.LinearOperatorToeplitz(t(C), t(R)),
        np.array([[C[i - j] if i >= j else R[j - i] for j in range(4)] for i in range(4)]),
    ),
    "adjoint": (lambda t: Full(t(A)).H, adjoint(A)),
    "inversion": (lambda t: Full(t(A)).inverse(), np.linalg.inv(A)),
    "composition": (lambda t: Full(t(A)).matmul(linalg.LinearOperatorDiag(t(C))), A * C),
    "blocks": (
        lambda t: linalg.LinearOperatorBlockDiag([Full(t(m), is_square=True) for m in (B, B.T)]),
        np.block([[B, 0 * B], [0 * B, B.T]]),
    ),
    "kronecker": (
        lambda t: linalg.LinearOperatorKronecker([Full(t(V[:, :2])), Full(t(B))]),
        np.kron(V[:, :2], B),
    ),
    "update": (
        lambda t: linalg.LinearOperatorLowRankUpdate(Full(t(A[0])), t(U), t(C[:2]), t(V)),
        A[0] + U * C[:2] @ adjoint(V),
    ),
    "circulant": (lambda t: linalg.LinearOperatorCirculant(t(C), tf.complex128), filtering(DFT4)),
    "circulant2d": (
        lambda t: linalg.LinearOperatorCirculant2D(t(C.reshape(2, 2)), tf.complex128),
        filtering(np.kron(DFT2, DFT2)),
    ),
    "circulant3d": (
        lambda t: linalg.LinearOperatorCirculant3D(t(C.reshape(2, 1, 2)), tf.complex128),
        filtering(np.kron(DFT2, DFT2)),
    ),
}


@pytest.mark.parametrize("is_static", [True, False])
@pytest.mark.parametrize("kind", CASES)
def test_operators_act_as_their_matrices(session, kind, is_static):
    make, a = CASES[kind]
    operator = make(tf.constant if is_static else lambda x: tf.placeholder_with_default(x, None))
    x = signed(2, 4, 3, dtype=np.complex128)
    if is_static:
        assert (operator.shape, operator.is_square) == (a.shape, True)
        assert operator.matmul(x).shape == x.shape
    pairs = [
        (operator.shape_tensor(), a.shape),
        (operator.to_dense(), a),
        (operator.matmul(x, adjoint=True), adjoint(a) @ x),
        (operator.solve(adjoint(x), adjoint_arg=True), np.linalg.inv(a) @ x),
        (operator.solvevec(operator.matvec(x[..., 0], True), True), x[..., 0]),
        (operator.trace(), np.trace(a, axis1=-2, axis2=-1)),
        (operator.determinant(), np.linalg.det(a)),
        (operator.log_abs_determinant(), np.linalg.slogdet(a)[1]),
    ]
    tensors, expected = zip(*pairs, strict=True)
    for actual, wanted in zip(session.run(tensors), expected, strict=True):
        assert_allclose(actual, wanted, atol=1e-9)


def test_operators_need_not_be_square(session):
    zeros = linalg.LinearOperatorZeros(2, 3, is_square=False, is_self_adjoint=False)
    assert session.run(zeros.matvec([1.0, 2, 3])).tolist() == [0, 0]
    product = linalg.LinearOperatorKronecker([Full(U), Full(U[:3].T)])
    assert_allclose(session.run(product.H.to_dense()), adjoint(np.kron(U, U[:3].T)))
    with pytest.raises(NotImplementedError):
        product.determinant()


def test_hints_are_checked():
    with pytest.raises(ValueError, match="always square"):
        linalg.LinearOperatorDiag(C, is_square=False)
    with pytest.raises(ValueError, match="not known"):
        Full(B).cholesky()
    with pytest.raises(TypeError, match="dtype"):
        Full(B).matmul(tf.eye(2))


@pytest.mark.parametrize("claim", ["non_singular", "positive_definite", "self_adjoint"])
def test_assertions(session, claim):
    session.run(getattr(Full([[2.0, 1], [1, 2]]), "assert_" + claim)())
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(getattr(Full([[-1.0, 2], [-2, 4]]), "assert_" + claim)())
