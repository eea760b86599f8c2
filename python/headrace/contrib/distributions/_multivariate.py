"""Normal distributions of vectors."""

from __future__ import annotations

from typing import Any

from headrace import _array, linalg, math, random
from headrace._framework import Tensor, TensorLike, name_scope
from headrace.distributions._divergence import RegisterKL
from headrace.distributions._family import Formula, VectorFamily, floats
from headrace.distributions._gaussian import HALF_LOG_TAU


def _given(**values: TensorLike) -> dict[str, Tensor]:
    """Those that are not None, as tensors of one type."""
    present = {name: value for name, value in values.items() if value is not None}
    return dict(zip(present, floats(**present), strict=True))


def _is_symmetric(x: Tensor) -> Any:
    return math.abs(x - linalg.matrix_transpose(x)) <= 1e-6 * (1 + math.abs(x))


class _MultivariateNormal(VectorFamily):
    """loc + scale @ noise, where `scale` is a diagonal or lower triangular operator."""

    def _place(self, loc: Tensor | None, scale: Any) -> None:
        self.loc, self.scale = loc, scale
        diagonal = self._checked(
            scale.diag_part(), lambda x: math.not_equal(x, 0), "scale is singular"
        )
        self._center = _array.zeros_like(diagonal) + (0 if loc is None else loc)
        self._log_diagonal = math.log(math.abs(diagonal)) + _array.zeros_like(self._center)
        self._define(self._center)

    def _place_triangle(self, loc: Tensor | None, triangle: Tensor | None) -> None:
        if triangle is not None:
            self._place(loc, linalg.LinearOperatorLowerTriangular(triangle))
        elif loc is not None:
            self._place(loc, linalg.LinearOperatorDiag(_array.ones_like(loc)))
        else:
            raise ValueError("Must specify a location, a scale or both.")

    def _sample_n(self, n: TensorLike, seed: int | None = None) -> Formula:
        noise = random.normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return self.scale.matvec(noise) + self._center

    def _squared_distance(self, x: Tensor) -> Tensor:
        return math.reduce_sum(math.square(self.scale.solvevec(x - self._center)), -1)

    def _log_prob(self, x: Tensor) -> Formula:
        normalizer = math.reduce_sum(self._log_diagonal + HALF_LOG_TAU, -1)
        return -0.5 * self._squared_distance(x) - normalizer

    def _entropy(self) -> Formula:
        return math.reduce_sum(self._log_diagonal + (0.5 + HALF_LOG_TAU), -1)

    def _mean(self) -> Formula:
        return _array.identity(self._center)

    def _mode(self) -> Formula:
        return self._mean()

    def _covariance(self) -> Formula:
        root = self.scale.to_dense()
        return linalg.matmul(root, root, adjoint_b=True)


class MultivariateNormalDiag(_MultivariateNormal):
    """Independent elements, whose deviations are scale_diag + scale_identity_multiplier, or 1."""

    def __init__(
        self,
        loc: TensorLike = None,
        scale_diag: TensorLike = None,
        scale_identity_multiplier: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        with self._building(locals()):
            if loc is None and scale_diag is None:
                raise ValueError("Must specify loc or scale_diag, to give the size of a vector.")
            given = _given(loc=loc, scale_diag=scale_diag, multiplier=scale_identity_multiplier)
            diagonal = given.get("scale_diag")
            if diagonal is None:
                fill = _array.zeros if "multiplier" in given else _array.ones
                diagonal = fill(_array.shape(given["loc"])[-1:], given["loc"].dtype.base_dtype)
            if "multiplier" in given:
                diagonal += given["multiplier"][..., None]
            self._place(given.get("loc"), linalg.LinearOperatorDiag(diagonal))

    def _stddev(self) -> Formula:
        return math.abs(self.scale.diag_part())


class MultivariateNormalTriL(_MultivariateNormal):
    """The covariance is the lower triangle of `scale_tril` times its transpose."""

    def __init__(
        self,
        loc: TensorLike = None,
        scale_tril: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        with self._building(locals()):
            given = _given(loc=loc, scale_tril=scale_tril)
            self._place_triangle(given.get("loc"), given.get("scale_tril"))


class MultivariateNormalFullCovariance(_MultivariateNormal):
    """The covariance must be symmetric and positive definite."""

    def __init__(
        self,
        loc: TensorLike = None,
        covariance_matrix: TensorLike = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        with self._building(locals()):
            given = _given(loc=loc, covariance_matrix=covariance_matrix)
            root = None
            if covariance_matrix is not None:
                message = "covariance_matrix must be symmetric"
                root = linalg.cholesky(
                    self._checked(given["covariance_matrix"], _is_symmetric, message)
                )
            self._place_triangle(given.get("loc"), root)


@RegisterKL(_MultivariateNormal, _MultivariateNormal)
def _kl_multivariate(
    a: _MultivariateNormal, b: _MultivariateNormal, name: str | None = None
) -> Formula:
    with name_scope(name, "kl_multivariate_normal", [a._center, b._center]):
        if isinstance(a, MultivariateNormalDiag) and isinstance(b, MultivariateNormalDiag):
            spreads = math.square(a.scale.diag_part() / b.scale.diag_part())
        else:
            spreads = math.reduce_sum(math.square(b.scale.solve(a.scale.to_dense())), -1)
        of_scales = b._log_diagonal - a._log_diagonal + 0.5 * (spreads - 1)
        return math.reduce_sum(of_scales, -1) + 0.5 * b._squared_distance(a._center)
