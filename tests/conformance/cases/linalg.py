"""Factorizations, inverses and solvers. Decompositions are compared through sign-free quantities."""

import numpy as np
from kit import case, data, op, run, static

TOL = {"float32": 1e-3, "float64": 1e-8}


def square(shape, dtype="float32"):
    """Well conditioned, with the dominant entries off the diagonal so that pivoting matters."""
    n = shape[-1]
    return (data(shape, dtype, -1, 1) + (1 + n**0.5) * np.eye(n)[::-1]).astype(dtype)


def positive(shape, dtype="float32"):
    a = data(shape, dtype, -1, 1)
    return (a @ np.conj(np.swapaxes(a, -1, -2)) + shape[-1] * np.eye(shape[-1])).astype(dtype)


def symmetric(tf, x):
    return (x + tf.linalg.adjoint(x)) / 2


def qr(tf, x, full=False):
    q, r = tf.linalg.qr(x, full)
    return [tf.matmul(q, r), tf.abs(r), tf.matmul(q, q, adjoint_a=True) + 1]


def svd(tf, x):
    s, u, v = tf.linalg.svd(x)
    return [
        s,
        tf.matmul(u * tf.cast(s, u.dtype)[..., None, :], v, adjoint_b=True),
        tf.abs(u),
        tf.abs(v),
    ]


def eigh(tf, x):
    e, v = tf.linalg.eigh(symmetric(tf, x))
    return [e, tf.abs(v), tf.matmul(v * e[..., None, :], v, adjoint_b=True)]


for label, shape, dtype in [
    ("single", (4, 4), "float32"),
    ("batch", (2, 3, 3), "float32"),
    ("float64", (7, 7), "float64"),
]:
    tol, a, spd, b = (
        TOL[dtype],
        square(shape, dtype),
        positive(shape, dtype),
        data(shape[:-1] + (2,), dtype),
    )
    op("cholesky_" + label, lambda tf, x: tf.cholesky(symmetric(tf, x)), spd, tol=tol)
    op("inverse_" + label, lambda tf, x: tf.matrix_inverse(x), a, tol=tol)
    op("solve_" + label, lambda tf, x, y: tf.matrix_solve(x, y), a, b, tol=tol)
    op(
        "triangular_solve_" + label,
        lambda tf, x, y: tf.matrix_triangular_solve(x, y),
        spd,
        b,
        tol=tol,
    )
    op("determinant_" + label, lambda tf, x: tf.matrix_determinant(x), a, tol=tol)
    op("logdet_" + label, lambda tf, x: tf.linalg.logdet(symmetric(tf, x)), spd, tol=tol)
    op("qr_" + label, qr, a, tol=tol, grad=False)
    op("svd_" + label, svd, data(shape, dtype), tol=tol, grad=False)
    op("eigh_" + label, eigh, data(shape, dtype), tol=tol, grad=False)

A, SPD, B = square((4, 4), "float64"), positive((4, 4), "float64"), data((4, 2), "float64")
TALL, WIDE = data((5, 3), "float64"), data((3, 5), "float64")
for name, build, inputs, grad in [
    (
        "cholesky_reads_the_lower_triangle",
        lambda tf, x: tf.linalg.cholesky(x),
        [np.tril(SPD)],
        False,
    ),
    (
        "cholesky_solve",
        lambda tf, x, y: tf.cholesky_solve(tf.cholesky(symmetric(tf, x)), y),
        [SPD, B],
        True,
    ),
    ("inverse_adjoint", lambda tf, x: tf.linalg.inv(x, adjoint=True), [A], False),
    ("solve_adjoint", lambda tf, x, y: tf.linalg.solve(x, y, adjoint=True), [A, B], True),
    (
        "triangular_solve_upper",
        lambda tf, x, y: tf.linalg.triangular_solve(x, y, lower=False),
        [SPD, B],
        True,
    ),
    (
        "triangular_solve_adjoint",
        lambda tf, x, y: tf.linalg.triangular_solve(x, y, adjoint=True),
        [SPD, B],
        True,
    ),
    (
        "least_squares",
        lambda tf, x, y: tf.matrix_solve_ls(x, y),
        [TALL, data((5, 2), "float64")],
        True,
    ),
    (
        "least_squares_ridge",
        lambda tf, x, y: tf.linalg.lstsq(x, y, 0.5),
        [TALL, data((5, 1), "float64")],
        True,
    ),
    (
        "least_squares_minimum_norm",
        lambda tf, x, y: [tf.linalg.lstsq(x, y), tf.linalg.lstsq(x, y, fast=False)],
        [WIDE, data((3, 1), "float64")],
        False,
    ),
    (
        "determinant_of_singular",
        lambda tf, x: tf.linalg.det(x),
        [np.float64([[1, 2], [2, 4]])],
        False,
    ),
    ("slogdet", lambda tf, x: tuple(tf.linalg.slogdet(x)), [data((4, 3, 3), "float64")], False),
    ("qr_tall", qr, [TALL], False),
    ("qr_wide", qr, [WIDE], False),
    ("qr_full", lambda tf, x: qr(tf, x, True), [TALL], False),
    ("svd_tall", svd, [TALL], False),
    ("svd_wide", svd, [WIDE], False),
    (
        "svd_full_is_orthogonal",
        lambda tf, x: [tf.matmul(t, t, True) + 1 for t in tf.svd(x, full_matrices=True)[1:]],
        [TALL],
        False,
    ),
    ("singular_values_gradient", lambda tf, x: tf.svd(x, compute_uv=False), [TALL], True),
    (
        "singular_values_of_low_rank",
        lambda tf, x: tf.svd(x, compute_uv=False) + 1,
        [TALL[:, :1] @ WIDE[:1]],
        False,
    ),
    ("eigenvalues_gradient", lambda tf, x: tf.self_adjoint_eigvals(symmetric(tf, x)), [SPD], True),
    ("repeated_eigenvalues", lambda tf, x: tf.linalg.eigvalsh(x), [np.eye(4) + 1], False),
    ("spectral_norm", lambda tf, x: tf.norm(x, 2, [0, 1]), [TALL], False),
    ("sqrtm", lambda tf, x: tf.linalg.sqrtm(x), [SPD], False),
    (
        "trace",
        lambda tf, x, y: [tf.trace(x), tf.linalg.trace(y)],
        [A, data((2, 3, 4), "float64")],
        True,
    ),
    (
        "band_part",
        lambda tf, x: [
            tf.matrix_band_part(x, *b) for b in ((-1, 0), (0, -1), (0, 0), (1, 2), (-1, -1))
        ],
        [data((2, 4, 5), "float64")],
        True,
    ),
    (
        "band_part_integers",
        lambda tf, x: tf.linalg.band_part(x, 1, 0),
        [data((4, 3), "int32", 1, 9)],
        False,
    ),
    (
        "one_by_one",
        lambda tf, x: [tf.cholesky(x), tf.linalg.inv(x), tf.linalg.det(x), tf.svd(x)[0]],
        [np.float64([[4]])],
        False,
    ),
    (
        "empty_batch",
        lambda tf, x: [tf.cholesky(x), tf.linalg.inv(x), tf.linalg.det(x)],
        [np.zeros((0, 2, 2))],
        False,
    ),
    (
        "complex_inverse_and_determinant",
        lambda tf, x: [tf.linalg.inv(x), tf.linalg.det(x), tf.linalg.adjoint(x)],
        [square((3, 3), "complex128")],
        False,
    ),
    ("complex_cholesky", lambda tf, x: tf.cholesky(x), [positive((3, 3), "complex128")], False),
    ("complex_eigh", eigh, [data((3, 3), "complex128")], False),
]:
    op(name, build, *inputs, grad=grad, tol=1e-7)


@case(tol=1e-7)
def large_systems(tf):
    a, spd = tf.constant(square((67, 67), "float64")), tf.constant(positive((129, 129), "float64"))
    results = [
        tf.linalg.solve(a, data((67, 1), "float64")),
        tf.linalg.inv(a)[-1],
        tf.linalg.slogdet(a)[1],
        tf.cholesky(spd)[-1],
    ]
    return run(
        tf,
        results
        + [tf.svd(a, compute_uv=False), tf.linalg.eigvalsh(spd), tf.abs(tf.diag_part(tf.qr(a)[1]))],
    )


@case(tol=1e-7)
def matrix_exponential(tf):
    return run(tf, tf.linalg.expm(data((2, 3, 3), "float64")))


@case(tol=1e-7)
def lu_reconstructs(tf):
    lu, permutation = tf.linalg.lu(A)
    lower = tf.linalg.set_diag(tf.linalg.band_part(lu, -1, 0), np.ones(4))
    product = tf.matmul(lower, tf.linalg.band_part(lu, 0, -1))
    return (
        static(lu),
        static(permutation),
        run(tf, tf.gather(product, tf.invert_permutation(permutation))),
    )


@case(tol=1e-7)
def gaussian_process_likelihood(tf):
    x, y = data((9, 1), "float64"), data((9, 1), "float64", seed=1)
    scale, noise = tf.Variable(np.float64(0.7)), tf.Variable(np.float64(0.2))
    kernel = tf.exp(-tf.square((x - x.T) / scale) / 2) + noise * tf.eye(9, dtype=tf.float64)
    factor = tf.cholesky(kernel)
    loss = tf.reduce_sum(tf.square(tf.matrix_triangular_solve(factor, y))) / 2 + tf.reduce_sum(
        tf.log(tf.diag_part(factor))
    )
    return run(tf, [loss] + tf.gradients(loss, [scale, noise]))
