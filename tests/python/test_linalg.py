"""tf.linalg: decompositions and their gradients, hard matrices, and the functions built on ops."""

import contextlib

import numpy as np
import pytest
from finite_differences import check_gradients
from numpy.testing import assert_allclose
from sample import signed

import headrace as tf
from headrace import linalg, raw_ops

both_fields = pytest.mark.parametrize("dtype", [np.float64, np.complex128])


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def hidden(value):
    """The value, with a shape that is known only when the graph runs."""
    return tf.placeholder_with_default(value, None)


def assert_orthonormal(q):
    assert_allclose(adjoint(q) @ q - np.eye(q.shape[-1]), 0, atol=1e-12)


def phase_free(vectors):
    return vectors * tf.conj(vectors[..., :1, :])


@both_fields
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 3), (5, 2), (2, 5), (40, 17), (17, 60), (0, 2), (2, 0)])
def test_factors_multiply_back(session, shape, full, dtype):
    a = signed(*shape, dtype=dtype)
    (q, r), (s, u, v) = session.run([tf.qr(a, full), tf.svd(a, full)])
    least = min(shape[-2:])
    assert_allclose(q @ np.triu(r), a, atol=1e-12)
    assert_allclose(u[..., :least] * s[..., None, :] @ adjoint(v[..., :least]), a, atol=1e-12)
    for basis in (q, u, v):
        assert_orthonormal(basis)
        assert basis.shape[-1] == (basis.shape[-2] if full else least)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_small_singular_values_are_accurate(session, scale):
    left, right = (np.linalg.qr(signed(30, 30, seed=seed))[0] for seed in (1, 2))
    expected = np.concatenate([np.logspace(0, -13, 25), np.zeros(5)])
    s, u, v = session.run(tf.svd(left * expected @ right * scale))
    assert_allclose(s / scale, expected, atol=1e-14)
    assert_orthonormal(u)
    assert_orthonormal(v)


def test_determinants_do_not_overflow_on_the_way(session):
    a = np.diag([1e200, 1e200, -1e-200, 1e-200])
    assert_allclose(session.run(linalg.det(a)), -1)
    assert_allclose(session.run(linalg.slogdet(np.eye(5) * 1e300)), [1, 1500 * np.log(10)])
    assert session.run(linalg.slogdet(np.ones([2, 2]))) == (0, -np.inf)
    assert session.run(linalg.det(np.zeros([2, 0, 0]))).tolist() == [1, 1]


@pytest.mark.parametrize("size", [2, 20])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_matrices_that_are_not_finite_give_no_finite_answer(session, bad, size):
    a = signed(size, size, dtype=np.complex128)
    a[-1, 0] = bad
    for function in (linalg.expm, linalg.logm, linalg.sqrtm, linalg.svd, linalg.qr):
        assert np.isnan(tf.nest.flatten(session.run(function(a)))[0]).any()
    with contextlib.suppress(tf.errors.InvalidArgumentError):
        assert np.isnan(session.run(linalg.eigvalsh(a))).any()


def test_functions_of_singular_matrices(session):
    assert_allclose(session.run(linalg.sqrtm(np.ones([4, 4]))), 0.5, atol=1e-6)
    assert np.isnan(session.run(linalg.sqrtm(-np.eye(2)))).all()
    assert np.isnan(session.run(linalg.logm(np.zeros([2, 2], complex)))).all()
    a, b = np.arange(12.0).reshape(3, 4), signed(3, 2)
    assert session.run(linalg.matrix_rank(hidden([a, 0 * a]), validate_args=True)).tolist() == [
        2,
        0,
    ]
    assert_allclose(session.run(linalg.pinv(a)), np.linalg.pinv(a))
    assert_allclose(session.run(linalg.lstsq(a, b, fast=False)), np.linalg.pinv(a) @ b)


@both_fields
@pytest.mark.ops("Cholesky", "BatchCholesky", "SelfAdjointEigV2", gradients=True)
def test_gradients_of_self_adjoint_decompositions(dtype):
    def decompose(x):
        gram = tf.matmul(x, x, adjoint_a=True)
        values, vectors = linalg.eigh(gram)
        return tf.cholesky(gram), raw_ops.BatchCholesky(input=gram), values, phase_free(vectors)

    check_gradients(decompose, signed(2, 5, 3, dtype=dtype), order=2)


@both_fields
@pytest.mark.parametrize("shape", [(2, 3, 3), (4, 2)])
@pytest.mark.ops("Qr", gradients=True)
def test_gradient_of_qr(shape, dtype):
    check_gradients(tf.qr, signed(*shape, dtype=dtype), order=2)


@both_fields
@pytest.mark.parametrize(("shape", "full"), [((2, 3, 3), False), ((4, 2), False), ((2, 3), True)])
def test_gradient_of_svd(shape, full, dtype):
    def decompose(x):
        s, u, v = tf.svd(x, full)
        least = min(shape[-2:])
        return s, phase_free(u), phase_free(v), tf.matmul(u, v[..., :least], adjoint_b=True)

    check_gradients(decompose, signed(*shape, dtype=dtype), order=2)


@both_fields
@pytest.mark.parametrize("columns", [2, 4])
@pytest.mark.ops("MatrixSolveLs", "BatchMatrixSolveLs", gradients=True)
def test_gradient_of_least_squares(session, columns, dtype):
    a, b = signed(2, 3, columns, dtype=dtype, seed=1), signed(2, 3, 1, dtype=dtype)
    for static_shapes in (True, False):
        check_gradients(lambda a, b: linalg.lstsq(a, b, 0.5), a, b, static_shapes=static_shapes)
    check_gradients(
        lambda a, b: raw_ops.BatchMatrixSolveLs(matrix=a, rhs=b, l2_regularizer=0), a, b
    )
    assert_allclose(*session.run([linalg.lstsq(hidden(a), b, 0.5), linalg.lstsq(a, b, 0.5)]))


@pytest.mark.parametrize("axes", [(0, 1), (-1, 0)])
def test_spectral_norm(session, axes):
    a = signed(2, 3, 4, dtype=np.complex128)
    for x in (a, hidden(a)):
        assert_allclose(session.run(tf.norm(x, 2, axes)), np.linalg.norm(a, 2, axes))
    unit, norms = session.run(linalg.normalize(a, 2, axes))
    assert_allclose([np.linalg.norm(unit, 2, axes).min(), abs(unit * norms - a).max() + 1], 1)


def test_tridiagonal_formats_agree(session):
    above, main, below, x = signed(3), signed(4), signed(3, seed=1), signed(4, 2)
    dense = np.diag(above, 1) + np.diag(main) + np.diag(below, -1)
    compact = np.stack([[*above, np.nan], main, [np.nan, *below]])
    for form in [(compact, "compact"), (dense, "matrix"), ((above, main, below), "sequence")]:
        product = linalg.tridiagonal_matmul(form[0], x, form[1])
        vector = linalg.tridiagonal_solve(form[0], product[:, 0], form[1])
        matrix = linalg.tridiagonal_solve(form[0], linalg.adjoint(product), form[1], True)
        for actual, expected in [(product, dense @ x), (vector, x[:, 0]), (matrix, x.T)]:
            assert_allclose(session.run(actual), expected)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ii", [(3, 3)]),
        ("bA", [(2, 3)]),
        ("ij,ij,ij->i", [(2, 3)] * 3),
        ("ab,bc,cd->d", [(2, 3), (3, 4), (4, 2)]),
        ("...ij, ...j -> ...i", [(2, 1, 3, 4), (5, 4)]),
        ("...,i", [(2, 3), (4,)]),
    ],
)
def test_einsum(session, equation, shapes):
    arrays = [signed(*shape, seed=i) for i, shape in enumerate(shapes)]
    ranked = [
        tf.placeholder_with_default(a, [n if n == 1 else None for n in a.shape]) for a in arrays
    ]
    for inputs in (arrays, ranked):
        assert_allclose(session.run(tf.einsum(equation, *inputs)), np.einsum(equation, *arrays))


@pytest.mark.parametrize("axes", [0, 1, [-1, 0], [[2, 0], [0, 2]]])
def test_tensordot(session, axes):
    a, b = signed(2, 3, 4), signed(4, 5, 2)
    for x in (a, hidden(a), tf.placeholder_with_default(a, [None, 3, 4])):
        assert_allclose(session.run(tf.tensordot(x, b, axes)), np.tensordot(a, b, axes))


def test_bands_by_name(session):
    a = np.arange(12).reshape(3, 4)
    line = linalg.diag_part(a, k=1)
    assert (
        session.run(linalg.diag(line, k=1, num_rows=3)).tolist() == (a * np.eye(3, 4, 1)).tolist()
    )
    assert session.run(linalg.set_diag(a, -line, k=1))[2].tolist() == [8, 9, 10, -11]
    assert session.run(tf.eye(hidden(2), 3, hidden([1]), tf.bool)).tolist() == [
        np.eye(2, 3).tolist()
    ]


# The nodes that TensorFlow 1.15 adds for the call, and then for its gradient.
@pytest.mark.parametrize(
    ("call", "shape", "counts"),
    [
        (tf.matrix_diag_part, [2, 3], (1, 3)),
        (lambda x: tf.matrix_set_diag(x, tf.matrix_diag_part(x)), [None, 3, 3], (2, 24)),
        (tf.matrix_transpose, None, (14, 3)),
        (lambda x: tf.matmul(x, x, a_is_sparse=True), [3, 3], (1, 6)),
        (lambda x: tf.eye(tf.shape(x)[0], 3), [None], (20, 1)),
        (lambda x: tf.einsum("ij,jk->ik", x, x), [None, None], (31, None)),
        (lambda x: tf.tensordot(x, x, [[2], [0]]), None, (52, None)),
        (tf.cholesky, [None, 3, 3], (1, 34)),
        (tf.matrix_inverse, [3, 3], (1, 4)),
        (tf.matrix_determinant, [3, 3], (1, 9)),
        (lambda x: tf.matrix_triangular_solve(x, x), [3, 3], (1, 8)),
        (lambda x: tf.self_adjoint_eig(x)[1], [3, 3], (1, 26)),
        (lambda x: tf.svd(x)[1], [3, 2], (1, 67)),
        (lambda x: tf.qr(x)[0], [3, 2], (1, 29)),
    ],
)
def test_node_counts(graph, call, shape, counts):
    x = tf.placeholder(tf.float32, shape)
    y = call(x)
    assert len(graph.get_operations()) - 1 == counts[0]
    if counts[1] is not None:
        tf.gradients(y, x, tf.placeholder(tf.float32, y.shape))
        assert len(graph.get_operations()) - 2 == sum(counts)


ONES = np.ones([2, 2])
WIDE = np.ones([2, 3])


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (tf.diag, 1.0),
        (tf.diag_part, WIDE),
        (lambda x: linalg.diag_part(x, k=3), WIDE),
        (lambda x: linalg.diag(x, k=[0, 2]), WIDE),
        (lambda x: linalg.diag(x, num_rows=2), WIDE),
        (lambda x: linalg.diag(x, num_rows=4, num_cols=4), WIDE),
        (lambda x: linalg.set_diag(x, WIDE[0]), WIDE),
        (lambda x: tf.cross(x, x), ONES),
        (lambda x: raw_ops.BatchMatMul(x=x, y=[ONES, ONES]), ONES[None]),
        (lambda x: raw_ops.Einsum(inputs=[x], equation="ii->i"), WIDE),
        (lambda x: raw_ops.Einsum(inputs=[x], equation="ij->k"), WIDE),
        (tf.cholesky, WIDE),
        (tf.svd, WIDE[0]),
        (lambda x: tf.matrix_solve(x, WIDE.T), ONES),
        (lambda x: linalg.tridiagonal_solve(x, ONES), ONES),
    ],
)
def test_bad_shapes_fail_when_built_or_else_when_run(session, call, argument):
    with pytest.raises(ValueError):
        call(argument)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(call(hidden(argument)))


@pytest.mark.parametrize(
    "call",
    [
        tf.cholesky,
        tf.matrix_inverse,
        linalg.lu,
        lambda x: tf.matrix_triangular_solve(0 * x, x),
        lambda x: linalg.lstsq(0 * x, x),
        lambda x: linalg.lstsq(x, x, -1.0),
        lambda x: linalg.tridiagonal_solve(x, x, "matrix"),
        lambda x: linalg.band_part(x, 3, 0),
    ],
)
def test_bad_values_fail_when_run(session, call):
    result = call(ONES)
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(result)


@pytest.mark.parametrize("equation", ["ij,jk", "i", "ij->k", "ij->ii", "i1", "...i...j", "ijk..."])
def test_bad_equations(equation):
    with pytest.raises(ValueError):
        tf.einsum(equation, WIDE)
