"""What the built-in distributions are written with."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from headrace import _array, debugging, dtypes, math, random
from headrace._control_flow import Assert, with_dependencies
from headrace._framework import (
    DType,
    Operand,
    Tensor,
    TensorLike,
    TensorShape,
    control_dependencies,
    convert_to_tensor,
    name_scope,
)
from headrace.distributions._base import (
    FULLY_REPARAMETERIZED,
    Distribution,
    ReparameterizationType,
)

# Operators between tensors are not typed, so neither are the formulas that are built of them.
Formula = Any


def floats(**values: TensorLike) -> list[Tensor]:
    """Tensors of one floating type, which numbers take from the tensors among them."""
    dtype = next((x.dtype.base_dtype for x in values.values() if isinstance(x, Operand)), None)
    tensors = []
    for name, value in values.items():
        tensors.append(convert_to_tensor(value, name=name, preferred_dtype=dtype))
        dtype = dtype or tensors[0].dtype.base_dtype
    debugging.assert_same_float_dtype(tensors)
    return tensors


def salted(seed: int | None, salt: str) -> int | None:
    """The seed for a second random op, which TensorFlow derives in this way."""
    if seed is None:
        return None
    digest = hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False).digest()
    return int.from_bytes(digest[:4], "big") & 0x7FFFFFFF


def open_uniform(shape: Tensor, dtype: DType, seed: int | None) -> Tensor:
    """Uniform in (0, 1), so that its logarithm is finite."""
    return random.uniform(shape, np.finfo(dtype.as_numpy_dtype).tiny, 1.0, dtype, seed)


def outer(x: Tensor) -> Formula:
    """Each vector's outer product with itself."""
    return x[..., :, None] * x[..., None, :]


class Family(Distribution):
    """A distribution whose batch shape is that of its parameters, broadcast together.

    A constructor starts with `with self._building(locals())`, and calls `_define` in that block.
    """

    _REPARAMETERIZATION: ClassVar[ReparameterizationType] = FULLY_REPARAMETERIZED
    _BATCH_PARAMETERS: ClassVar[tuple[str, ...]] = ()

    def _building(self, arguments: Mapping[str, Any]) -> name_scope:
        given = {key: value for key, value in arguments.items() if key != "self"}
        with name_scope(given["name"], type(self).__name__, list(given.values())) as scope:
            checks = given["validate_args"], given.get("allow_nan_stats", True)
            super().__init__(dtypes.float32, self._REPARAMETERIZATION, *checks, given, name=scope)
        return name_scope(scope, values=list(given.values()))

    def _define(self, *parameters: Tensor, dtype: Any = None) -> None:
        """Samples have the type of the first parameter, unless `dtype` gives another."""
        self._graph_parents = list(parameters)
        self._dtype = dtypes.as_dtype(dtype or parameters[0].dtype).base_dtype
        self._batch_shape()  # refuses parameters that do not broadcast

    def _checked(self, x: Tensor, holds: Callable[[Tensor], Any], message: str) -> Tensor:
        """x, which under `validate_args` fails the run unless it satisfies `holds` throughout."""
        if not self.validate_args:
            return x
        checked: Tensor = with_dependencies([Assert(math.reduce_all(holds(x)), [message, x])], x)
        return checked

    def _positive(self, x: Tensor, what: str) -> Tensor:
        return self._checked(x, lambda x: x > 0, f"{what} must be positive")

    def _whole(self, x: Tensor, what: str) -> Tensor:
        def is_count(x: Tensor) -> Any:
            return (x >= 0) & math.equal(x, math.floor(x)) if x.dtype.is_floating else x >= 0

        return self._checked(x, is_count, f"{what} must be whole and not negative")

    def _summing_to(self, x: Tensor, total: TensorLike, what: str) -> Tensor:
        tolerance = 10 * np.finfo(x.dtype.as_numpy_dtype).eps
        return self._checked(
            x,
            lambda x: math.abs(math.reduce_sum(x, -1) - total) <= tolerance * (1 + total),
            f"{what} must sum to {getattr(total, 'name', total)} along the last axis",
        )

    def _where_defined(self, exists: Tensor, statistic: Tensor, message: str) -> Tensor:
        """Elsewhere the statistic is NaN or, without `allow_nan_stats`, fails the run."""
        if self.allow_nan_stats:
            return _array.where_v2(exists, statistic, np.array(np.nan, self.dtype.as_numpy_dtype))
        checked: Tensor = with_dependencies([Assert(math.reduce_all(exists), [message])], statistic)
        return checked

    def _spread(self, x: Tensor) -> Tensor:
        """x in the shape of the batch."""
        return _array.broadcast_to(x, self.batch_shape_tensor())

    def _draws_shape(self, n: TensorLike) -> Tensor:
        return _array.concat([[n], self.batch_shape_tensor()], 0)

    def _batch_shape(self) -> TensorShape:
        shapes = (parameter.shape for parameter in self._graph_parents)
        return functools.reduce(_array.broadcast_static_shape, shapes)

    def _batch_shape_tensor(self) -> Tensor:
        shapes = [_array.shape(parameter) for parameter in self._graph_parents]
        return functools.reduce(_array.broadcast_dynamic_shape, shapes)

    def _event_shape(self) -> TensorShape:
        return TensorShape([])

    @classmethod
    def _param_shapes(cls, sample_shape: TensorLike) -> dict[str, Tensor]:
        if not cls._BATCH_PARAMETERS:
            return super()._param_shapes(sample_shape)
        return dict.fromkeys(cls._BATCH_PARAMETERS, convert_to_tensor(sample_shape, dtypes.int32))


class VectorFamily(Family):
    """A distribution of vectors. Its first parameter has the shape of a draw."""

    def _batch_shape(self) -> TensorShape:
        return self._graph_parents[0].shape.with_rank_at_least(1)[:-1]

    def _batch_shape_tensor(self) -> Tensor:
        return _array.strided_slice(_array.shape(self._graph_parents[0]), [0], [-1])

    def _event_shape(self) -> TensorShape:
        shape = self._graph_parents[0].shape
        return TensorShape([None if shape.ndims is None else shape[-1]])

    def _event_shape_tensor(self) -> Formula:
        return _array.shape(self._graph_parents[0])[-1:]

    def _draws_shape(self, n: TensorLike) -> Tensor:
        return _array.concat([[n], self.batch_shape_tensor(), self.event_shape_tensor()], 0)


class LocationScale(Family):
    """A standard distribution, stretched by `scale` and moved to `loc`, around which it is even."""

    _BATCH_PARAMETERS: ClassVar[tuple[str, ...]] = ("loc", "scale")

    def _place(self, loc: Tensor, scale: Tensor, *others: Tensor) -> None:
        scale = self._positive(scale, "scale")
        with control_dependencies([scale] if self.validate_args else []):
            self.loc, self.scale = _array.identity(loc, "loc"), _array.identity(scale, "scale")
        self._define(self.loc, self.scale, *others)

    def _z(self, x: Tensor) -> Formula:
        return (x - self.loc) / self.scale

    def _full_scale(self) -> Formula:
        return self.scale * _array.ones_like(self.loc)

    def _mean(self) -> Formula:
        return self.loc * _array.ones_like(self.scale)

    def _mode(self) -> Formula:
        return self._mean()
